// Turns one line of an audit log into text for people, in `jail log`. The line is untrusted: the
// command chose much of it, and the file may have been edited.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sys/text.h"

namespace jail::audit {

/// One record, ready to be shown. Every text in it is free of control characters.
struct Entry {
  /// A line that is not a valid record gives an entry whose event is "unreadable".
  static Entry parse(std::string_view line);

  uint64_t seq = 0;
  int64_t time = 0;  ///< Microseconds since 1970.
  std::string event;
  std::string subject;
  std::string note;
  bool refused = false;
  /// Something that a reviewer should not skip; true of all that is refused.
  bool notable = false;
  std::string host;                 ///< The network host and port, for a connection.
  std::vector<sys::Strings> facts;  ///< For the start record: pairs of a name and a value.
  /// For the start record: rows of section, rule, subject and origin.
  std::vector<sys::Strings> policy;
};

}  // namespace jail::audit
