// Tells the supervisor which names in the host's folders the command writes, so that it can tell
// the command's files from the user's. The write monitor sends, and never waits for an answer. The
// paths are the command's, and the reader trusts nothing about them.
#pragma once

#include <functional>
#include <optional>

#include "sandbox/monitor/write.h"
#include "sys/fd.h"

namespace jail::sandbox::monitor {

/// The write end of the pipe. The supervisor sends it to the monitor as an order.
struct Announcer {
  sys::Fd pipe;

  /// Call these around the system call, so that no event of the kernel's comes before its
  /// announcement. They leave out rmdir and chmod.
  void before(const Write& write) const;
  void after(const Write& write, bool succeeded) const;
};

/// The supervisor's end. The command's writes wait while the pipe is full.
class Announcements {
 public:
  Announcements();

  /// Call it once.
  Announcer announcer() { return {std::move(write_end_)}; }
  /// -1 once the monitor has ended.
  int fd() const { return read_end_.get(); }
  /// Calls `visit` for each write that has succeeded since the last call. Never waits. Of a Write,
  /// only the kind and the two paths are set.
  void read(const std::function<void(const Write&)>& visit);
  /// The write that the monitor was making at the last read().
  const std::optional<Write>& unfinished() const { return unfinished_; }

 private:
  sys::Fd read_end_;
  sys::Fd write_end_;
  std::string unparsed_;
  std::optional<Write> unfinished_;
};

}  // namespace jail::sandbox::monitor
