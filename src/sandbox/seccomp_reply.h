// Answers a seccomp notification, in the write monitor or the supervisor. The process that made the
// call is not trusted.
#pragma once

#include <cstdint>

namespace jail::sandbox {

/// The answer to a call that waits at a seccomp listener. It is lost if the caller has gone.
class Reply {
 public:
  Reply(int listener, uint64_t id) : listener_(listener), id_(id) {}

  /// False once the caller has been killed.
  bool is_awaited() const;
  /// Lets the kernel run the call. The caller may have changed what its pointers and descriptors
  /// refer to since they were checked.
  void continue_call() const;
  /// Ends the call with this errno, or with success for 0.
  void finish(int error, int64_t result = 0) const;
  /// Ends the call with a copy of `fd` as its result.
  void finish_with(int fd, bool close_on_exec) const;
  /// Gives the caller a copy of `fd`, in place of its descriptor `at` unless that is negative.
  /// Returns the copy's number there, or -1.
  int give(int fd, bool close_on_exec, int at = -1) const;

 private:
  void send(int error, int64_t result, uint32_t flags) const;
  int add(int fd, bool close_on_exec, uint32_t flags, int at) const;

  int listener_;
  uint64_t id_;
};

}  // namespace jail::sandbox
