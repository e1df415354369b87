// TLS with the command or with a server, trusting neither. It runs in the proxy process.
#pragma once

#include <memory>
#include <optional>

#include "net/openssl.h"
#include "net/stream.h"

namespace jail::proxy {

/// TLS on top of another stream, in the role that `session` was set up for.
class TlsStream final : public net::Stream {
 public:
  /// Takes over what `below` has read and not used.
  TlsStream(net::Owned<SSL> session, net::Stream& below);
  TlsStream(net::Owned<SSL> session, std::unique_ptr<net::Stream> below);

  /// Throws sys::Error with the reason. Its code is EPIPE if the peer only left.
  sys::Task<> handshake();

  sys::Task<bool> fill() override;
  sys::Task<bool> write(std::string_view bytes) override;
  void end_output() override;
  void abort() override { below_.abort(); }
  bool is_silent() override;

 private:
  int decrypt();
  void attach();
  void drop_taken();
  sys::Task<bool> flush();
  sys::Task<> send_close_notify();

  std::unique_ptr<net::Stream> owned_;
  net::Stream& below_;
  size_t taken_ = 0;    // How much of below_.input() OpenSSL has read in its present call.
  std::string unsent_;  // What OpenSSL has written since the last flush().
  net::Owned<SSL> session_;
  std::optional<sys::Task<>> closing_;
};

}  // namespace jail::proxy
