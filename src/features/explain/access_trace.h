// Records the paths, Unix sockets and loopback ports that a command tries to use, for `jail learn`.
// It runs in the supervisor, on seccomp notifications. The arguments are read from the command's
// memory and are untrusted, so the trace is bounded.
#pragma once

#include <map>
#include <set>
#include <string>

#include "supervisor/run_context.h"
#include "sys/text.h"

namespace jail::explain {

class AccessTrace {
 public:
  struct Path {
    bool opened = false;   ///< It was opened, and not only tested with stat or access.
    bool written = false;  ///< It was written, created, renamed or removed.
    bool missing = false;  ///< It did not exist in the jail at one of the attempts.
    /// It was to be written, and its folder did not exist in the jail.
    bool parent_missing = false;
  };

  /// The system calls that have to be passed to see().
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
