// The one owner of a file descriptor. Every process uses it; it reads nothing from the descriptor.
#pragma once

#include <unistd.h>

#include <string_view>
#include <utility>

#include "sys/error.h"

namespace jail::sys {

/// Owns one file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~Fd() { reset(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void reset(int fd = -1) {
    if (fd_ >= 0) ::close(fd_);
    fd_ = fd;
  }

 private:
  int fd_ = -1;
};

/// Takes the descriptor that a system call returned, or throws.
inline Fd own(long result, std::string_view action, std::string_view object = {}) {
  return Fd(static_cast<int>(check(result, action, object)));
}

}  // namespace jail::sys
