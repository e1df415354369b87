#include "sys/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

namespace jail::sys {

Pipe make_pipe() {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

std::pair<Fd, Fd> make_socket_pair(int type) {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()), "make sockets");
  return {Fd(ends[0]), Fd(ends[1])};
}

std::vector<char*> pointers_to(Strings& words) {
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Strings entries_of(const Environment& environment) {
  Strings entries;
  for (const auto& [name, value] : environment) entries.push_back(name + "=" + value);
  return entries;
}

namespace {

pid_t start_program(Spawn& how, bool detached) {
  const std::vector<char*> argv = pointers_to(how.argv);
  const std::vector<char*> variables = pointers_to(how.environment);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (int fd = 0; fd < 3; ++fd) {
    const int stream = how.streams.at(fd);
    if (stream < 0) ::posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    if (stream >= 0) ::posix_spawn_file_actions_adddup2(&actions, stream, fd);
  }
  if (!how.directory.empty())
    ::posix_spawn_file_actions_addchdir_np(&actions, how.directory.c_str());
  if (!how.keep_descriptors) ::posix_spawn_file_actions_addclosefrom_np(&actions, 3);

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  sigset_t all;
  std::memset(&all, 0xff, sizeof all);  // sigfillset() leaves out the C library's own signals.
  ::posix_spawnattr_setsigdefault(&attributes, detached ? &all : &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              (how.own_session ? POSIX_SPAWN_SETSID : 0));

  pid_t pid = 0;
  const auto start = [&] {
    return ::posix_spawn(&pid, how.program.path().c_str(), &actions, &attributes, argv.data(),
                         variables.data());
  };
  int error = 0;
  if (!detached) {
    error = start();
  } else if (const pid_t parent = ::fork(); parent == 0) {
    ::_exit(start());  // It allocates nothing, so the other threads' locks do not matter.
  } else {
    error = parent < 0 ? errno : WEXITSTATUS(wait_for(parent));
  }
  ::posix_spawn_file_actions_destroy(&actions);
  ::posix_spawnattr_destroy(&attributes);
  errno = error;
  check(-error, "run", how.argv.front());
  return pid;
}

}  // namespace

pid_t spawn(Spawn how) { return start_program(how, false); }

void spawn_detached(Spawn how) { start_program(how, true); }

int wait_for(pid_t child) {
  int status = -1;
  retry([&] { return ::waitpid(child, &status, 0); });
  return status;
}

}  // namespace jail::sys
