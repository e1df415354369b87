// Stream sockets for coroutines, in the supervisor and in the proxy process. The peer is not
// trusted.
#pragma once

#include <functional>
#include <memory>

#include "net/stream.h"
#include "sys/fd.h"

namespace jail::net {

/// socket(2) in one network namespace. The result is close-on-exec. Throws sys::Error.
using SocketSource = std::function<sys::Fd(int domain, int type, int protocol)>;

/// The SocketSource for the supervisor's own network namespace.
sys::Fd host_socket(int domain, int type, int protocol);

/// True if this new descriptor is one of the last kSpareDescriptors, which are kept for the rest of
/// the process.
bool is_spare_descriptor(int fd);

void set_option(int fd, int level, int name);

/// A connected stream socket.
class Socket final : public Stream {
 public:
  Socket(sys::Loop& loop, sys::Fd fd) : fd_(std::move(fd)), watch_(loop, fd_.get()) {}

  sys::Task<bool> fill() override;
  sys::Task<bool> write(std::string_view bytes) override;
  void end_output() override;
  void abort() override;
  bool is_silent() override;
  Socket* socket() override { return this; }

  int fd() const { return fd_.get(); }
  sys::Ready readable() { return {watch_, &sys::Watch::when_readable}; }
  sys::Ready writable() { return {watch_, &sys::Watch::when_writable}; }

 private:
  sys::Fd fd_;
  sys::Watch watch_;
  unsigned reads_ = 0;
};

using SocketPtr = std::unique_ptr<Socket>;

}  // namespace jail::net
