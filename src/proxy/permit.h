// The proxy process's handle on one connection that the supervisor has allowed. It is the only way
// in which the proxy gets a socket to a server.
#pragma once

#include "net/socket.h"
#include "proxy/supervisor_link.h"

namespace jail::proxy {

/// A stream that leads to a permit's target.
struct ServerSocket {
  net::SocketPtr socket;
  /// Set if the stream ends at this company proxy, which takes whole HTTP requests.
  std::optional<net::CompanyProxy> http_proxy;
};

class Permit {
 public:
  /// Has the supervisor decide on `target` and dial it. Throws a net::Failure.
  static sys::Task<std::unique_ptr<Permit>> ask(sys::Loop& loop, SupervisorLink& link,
                                                policy::Endpoint target, protocol::Use use);

  Permit(sys::Loop& loop, SupervisorLink& link, policy::Endpoint target, protocol::Opened opened);
  Permit(const Permit&) = delete;
  Permit& operator=(const Permit&) = delete;
  ~Permit() { link_.release(opened_.connection); }

  protocol::ConnectionId id() const { return opened_.connection; }
  const policy::Endpoint& target() const { return target_; }
  /// Whether requests have to be read, and so their TLS terminated in the proxy.
  bool is_inspected() const { return opened_.inspected; }
  /// Whether anything but such requests has to be refused.
  bool is_checked() const { return opened_.checked; }
  bool is_host_port() const { return opened_.host_port; }
  /// Whether the first connect() will give a stream that takes only HTTP requests.
  bool takes_only_http() const {
    return opened_.upstream.company && !opened_.upstream.needs_tunnel;
  }

  /// The socket that came with the permit, and after that a new one. Throws a net::Failure.
  sys::Task<ServerSocket> connect(protocol::Use use);
  /// Whether an HTTP request or a TLS hello may name `claimed`. A hello may rename a host port.
  sys::Task<bool> may_name(policy::Host claimed, bool in_tls_hello);
  sys::Task<protocol::Certificate> certificate();

  /// Has a request logged, and throws if it must not be sent. `rule` is an index of the rules.
  sys::Task<> record(const policy::Request& request, std::optional<uint32_t> rule);
  /// As SupervisorLink::ask_user(). There may be up to 64 lines, each of up to 1 KiB.
  sys::Task<bool> ask_user(std::string title, sys::Strings lines, net::Stream& client) {
    return link_.ask_user({id(), std::move(title), std::move(lines)}, client);
  }
  /// Reports a refusal, and returns the Failure that tells the client.
  net::Failure refuse(const std::string& reason);
  net::Failure refuse(const policy::Request& request, const std::string& reason);

 private:
  sys::Task<> open_company_tunnel(net::Socket& socket, const net::CompanyProxy& company);

  sys::Loop& loop_;
  SupervisorLink& link_;
  policy::Endpoint target_;
  protocol::Opened opened_;
  bool connected_ = false;
};

}  // namespace jail::proxy
