// Pipes, socket pairs and child processes, for any process. It starts only jail itself, or a
// program that host::HostProgram has checked. It trusts the arguments and the environment that it
// is given.
#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

#include "sys/environment.h"
#include "sys/fd.h"
#include "sys/text.h"

namespace jail::host {
class HostProgram;
}

namespace jail::sys {

struct Pipe {
  Fd read;
  Fd write;
};
Pipe make_pipe();
/// Connected Unix sockets of a type such as SOCK_STREAM.
std::pair<Fd, Fd> make_socket_pair(int type);

/// A null-terminated array, as execve takes it. It points into `words`.
std::vector<char*> pointers_to(Strings& words);
/// NAME=VALUE for each variable.
Strings entries_of(const Environment& environment);

/// A file that spawn() may run: jail itself, or a program that host::HostProgram has checked.
class Executable {
 public:
  static Executable self() { return Executable("/proc/self/exe"); }
  /// The jail binary at `path`, for a caller that links jail's code into another program.
  static Executable jail_at(std::string path) { return Executable(std::move(path)); }
  const std::string& path() const { return path_; }

 private:
  friend class host::HostProgram;
  explicit Executable(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

struct Spawn {
  Executable program = Executable::self();
  Strings argv;
  std::array<int, 3> streams{-1, -1, -1};  ///< -1 for /dev/null.
  std::string directory = "/";             ///< Empty for that of this process.
  Strings environment;
  /// Calls setsid, so that the child has no controlling terminal and gets none of its signals.
  bool own_session = true;
  /// The child also inherits the descriptors that jail was started with, such as the pipe of
  /// `-p <(...)`.
  bool keep_descriptors = false;
};
/// Starts a child with no other descriptor and no blocked signal. Safe beside other threads.
pid_t spawn(Spawn how);
/// The same for a program that outlives jail: it is not a child of this process, and ignores no
/// signal.
void spawn_detached(Spawn how);
/// Waits for a child to end, and returns its wait status, or -1 if it is not a child of this
/// process.
int wait_for(pid_t child);

}  // namespace jail::sys
