#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sys/text.h"

namespace jail::audit {

/// A record, put into words. Every text in it is free of control characters.
struct Entry {
  /// A line that is no record becomes an entry too, of the event "unreadable".
  static Entry parse(std::string_view line);

  uint64_t seq = 0;
  int64_t time = 0;  ///< Microseconds since 1970.
  std::string event;
  std::string subject;
  std::string note;
  bool refused = false;
  bool notable =
      false;         ///< Something that a reviewer should not skip; true of all that is refused.
  std::string host;  ///< For a connection.
  std::vector<sys::Strings> facts;   ///< Of the start record: a name and a value each.
  std::vector<sys::Strings> policy;  ///< Of the start record: section, rule, subject and origin.
};

}  // namespace jail::audit
