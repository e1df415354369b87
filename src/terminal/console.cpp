#include "terminal/console.h"

#include <fcntl.h>

#include "sys/files.h"

namespace jail::terminal {

Console::Console(int standard_fd) {
  // Opened anew, because O_NONBLOCK on the inherited descriptor would reach the user's shell.
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK;
  const bool controlling = ::tcgetsid(standard_fd) == ::getsid(0);
  fd_.reset(::open(controlling ? "/dev/tty" : sys::proc_path(standard_fd).c_str(), kFlags));
  if (!fd_) {
    // After su, the terminal still belongs to the first user and cannot be opened again.
    fd_ = sys::own(::fcntl(standard_fd, F_DUPFD_CLOEXEC, 3), "open the terminal");
    shared_flags_ = ::fcntl(fd_.get(), F_GETFL);
  }
}

Console::~Console() {
  restore();
  if (shared_flags_) ::fcntl(fd_.get(), F_SETFL, *shared_flags_);
}

termios Console::modes() const {
  termios current{};
  ::tcgetattr(fd_.get(), &current);
  return saved_.value_or(current);
}

winsize Console::size() const {
  winsize size{};
  ::ioctl(fd_.get(), TIOCGWINSZ, &size);
  return size;
}

bool Console::in_foreground() const {
  const pid_t foreground = ::tcgetpgrp(fd_.get());
  return foreground < 0 || foreground == ::getpgrp();  // Job control needs a controlling terminal.
}

void Console::make_raw() {
  saved_ = modes();
  termios raw = *saved_;
  ::cfmakeraw(&raw);
  raw.c_cflag = saved_->c_cflag;  // A serial line keeps its framing.
  ::tcsetattr(fd_.get(), TCSANOW, &raw);
}

void Console::restore() {
  if (saved_ && in_foreground()) ::tcsetattr(fd_.get(), TCSANOW, &*saved_);
  saved_.reset();
}

}  // namespace jail::terminal
