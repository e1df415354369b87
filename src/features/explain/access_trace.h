#pragma once

#include <map>
#include <set>
#include <string>

#include "supervisor/run_context.h"
#include "sys/text.h"

namespace jail::explain {

/// What a command has tried to reach, as its system calls tell.
class AccessTrace {
 public:
  struct Path {
    bool opened = false;          ///< More than looked for.
    bool written = false;         ///< Or made, renamed or removed.
    bool missing = false;         ///< The jail had nothing there, at some time.
    bool parent_missing = false;  ///< It was to be written, and the jail did not have its folder.
  };

  /// Those that see() has to be shown.
  static sys::Strings calls();
  void see(const sandbox::Notification& call);

  std::map<std::string, Path> paths;
  std::set<std::string> sockets;
  std::set<uint16_t> loopback_ports;
  bool overflowed = false;

 private:
  void see_connect(const sandbox::Notification& call);
};

/// Feeds `trace` for as long as the result lives.
std::unique_ptr<supervisor::RunningFeature> start_tracing(const supervisor::RunContext& context,
                                                          AccessTrace& trace);

}  // namespace jail::explain
