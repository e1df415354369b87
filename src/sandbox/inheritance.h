// The process state that the command inherits from jail's caller: standard streams and signal
// settings. Each jail process records it at its start, and init's child restores it just before
// execve. It comes from the user and is trusted.
#pragma once

#include <array>
#include <csignal>
#include <span>
#include <vector>

namespace jail::sandbox {

/// Recorded before jail changes any of it.
struct Inheritance {
  enum class Stream { same, terminal, closed };

  std::array<Stream, 3> streams{};
  sigset_t blocked{};
  bool ignores_children = false;
  /// jail's own argv and environment, in the memory where the kernel put them.
  std::span<char*> arguments;
  char** variables = nullptr;

  /// Call this first in main(). It also opens /dev/null on any closed standard descriptor, so that
  /// no other file gets that number.
  static Inheritance capture();

  /// Zeroes argv and the environment, which may hold secrets. For a process that keeps running
  /// where the command could read them through /proc.
  void wipe_arguments_and_variables() const;

  bool has_terminal() const;
  /// Throws if a standard descriptor would be a way out of the jail.
  void check() const;
  /// Restores the closed descriptors, the SIGCHLD disposition and the signal mask, in the process
  /// that is about to execute the command.
  void restore() const;
  /// Changes the owner of the standard streams that are pipes, since only its owner can reopen a
  /// pipe as /dev/stdout. Needed when root runs the command as another user.
  static void give_pipes_to(uid_t uid, gid_t gid);
  /// Closes this process's stdin and stdout once the jail has its copies, so that the other end of
  /// a pipe sees it close when the command closes it.
  void release_streams() const;
};

/// Points `fd` at /dev/null.
void replace_with_null(int fd);

/// Closes every descriptor that is not in `kept`. An inherited copy of a pipe or a listening socket
/// would keep it open after its owner has closed it.
void close_all_but(std::vector<int> kept);

}  // namespace jail::sandbox
