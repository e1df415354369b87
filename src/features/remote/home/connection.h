// One connection from your machine to jail on another: the transport's program, a shell script that
// finds or brings jail's binary, and then the channels. Nothing that comes back is trusted.
#pragma once

#include <sys/socket.h>

#include <thread>

#include "features/remote/multiplexer.h"
#include "features/remote/transport.h"
#include "features/remote/wire.h"
#include "sys/process.h"

namespace jail::remote {

class Connection {
 public:
  /// Returns at once. `command` is a program that the other side must have, or "".
  Connection(const Place& place, std::string url, const host::HostPaths& paths, std::string command,
             bool may_prompt);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Returns once there are channels. Throws Disconnected if the transport's program has ended
  /// first, and another sys::Error if jail cannot run there.
  void await_ready();

  // Any thread may call these.
  sys::Fd open(const Request& request);
  bool is_open() const { return multiplexer_.is_open(); }
  void close() { multiplexer_.stop(); }
  /// The last lines that the transport's program has printed on stderr.
  sys::Strings errors() const;

 private:
  std::string read_greeting();
  void send_binary(const std::string& machine);
  [[noreturn]] void refuse(const std::string& problem, const std::string& fix) const;

  const Place& place_;
  std::string url_;
  std::string command_;
  std::pair<sys::Fd, sys::Fd> sockets_ = sys::make_socket_pair(SOCK_STREAM);
  Multiplexer multiplexer_{sockets_.first.get(), sockets_.first.get()};
  sys::Fd errors_;
  pid_t program_ = 0;
  std::thread relay_;
};

/// Implements `jail __remote speaks TAG [SIZE]`, with which the bootstrap script asks whether a
/// binary has that wire_tag() and, if it is given, that size.
bool speaks(const sys::Strings& words);

}  // namespace jail::remote
