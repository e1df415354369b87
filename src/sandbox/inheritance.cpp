#include "sandbox/inheritance.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "sys/files.h"
#include "sys/format.h"

namespace jail::sandbox {

Inheritance Inheritance::capture() {
  Inheritance result;
  for (int fd = 0; fd < 3; ++fd) {
    if (::isatty(fd) != 0) {
      result.streams.at(fd) = Stream::terminal;
    } else if (errno == EBADF) {
      result.streams.at(fd) = Stream::closed;
      replace_with_null(fd);
    }
  }
  ::pthread_sigmask(SIG_SETMASK, nullptr, &result.blocked);
  result.ignores_children = std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;
  return result;
}

void Inheritance::wipe_arguments_and_variables() const {
  for (char* word : arguments) ::explicit_bzero(word, std::strlen(word));
  for (char** entry = variables; entry != nullptr && *entry != nullptr; ++entry)
    ::explicit_bzero(*entry, std::strlen(*entry));
}

bool Inheritance::has_terminal() const {
  return std::find(streams.begin(), streams.end(), Stream::terminal) != streams.end();
}

void Inheritance::check() const {
  for (int fd = 0; fd < 3; ++fd) {
    if (streams.at(fd) == Stream::same && S_ISDIR(sys::stat_of(fd).st_mode)) {
      throw sys::Error(
          sys::format("descriptor {} is a directory, which would lead out of the jail", fd),
          "redirect from a file, and grant folders with --read");
    }
  }
}

void Inheritance::restore() const {
  for (int fd = 0; fd < 3; ++fd) {
    if (streams.at(fd) == Stream::closed) ::close(fd);
  }
  if (ignores_children) std::signal(SIGCHLD, SIG_IGN);
  ::pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
}

void Inheritance::give_pipes_to(uid_t uid, gid_t gid) {
  for (int fd = 0; fd < 3; ++fd) {
    if (sys::read_link(AT_FDCWD, sys::proc_path(fd)).starts_with("pipe:"))
      std::ignore = ::fchown(fd, uid, gid);
  }
}

void Inheritance::release_streams() const {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) {
    if (streams.at(fd) == Stream::same) replace_with_null(fd);
  }
}

void close_all_but(std::vector<int> kept) {
  const auto close_between = [](unsigned first, unsigned last) {
    sys::check(::syscall(SYS_close_range, first, last, 0), "close descriptors");
  };
  std::sort(kept.begin(), kept.end());
  int next = 0;
  for (const int fd : kept) {
    if (fd > next) close_between(next, fd - 1);
    next = fd + 1;
  }
  close_between(next, INT_MAX);  // gVisor refuses a greater number.
}

void replace_with_null(int fd) {
  const int null = sys::check(::open("/dev/null", O_RDWR), "open /dev/null");
  if (null == fd) return;
  ::dup2(null, fd);
  ::close(null);
}

}  // namespace jail::sandbox
