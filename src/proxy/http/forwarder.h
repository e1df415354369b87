// Serves the HTTP requests of one connection from the command. It runs in the proxy process.
#pragma once

#include "proxy/context.h"
#include "proxy/http/exchange.h"

namespace jail::proxy {

/// Takes the HTTP requests of one client to their servers, each under a Permit.
class HttpForwarder {
 public:
  /// With `tls`, the proxy has terminated the client's TLS, and reaches the server only by verified
  /// TLS.
  enum class Security : uint8_t { plain, tls };

  HttpForwarder(Context& context, net::Stream& client, Security security = Security::plain)
      : context_(context), client_(client), tls_(security == Security::tls) {}

  /// For a client that knows it talks to a proxy. Ends with the connection, or returns the target
  /// of a CONNECT. Throws a Failure.
  sys::Task<std::optional<policy::Endpoint>> serve_proxy_requests();

  /// Begins the TLS handshake on `server`, for the first request. `permit` must outlive this.
  void begin_handshake(Permit& permit, net::SocketPtr server);

  /// For a client that believes it talks to one host; its requests must name that host. `server`
  /// may be a connection to it, which already has the first `sent_ahead` bytes. Throws a Failure.
  sys::Task<> serve_requests_for(Permit& permit, net::SocketPtr server, size_t sent_ahead);

 private:
  sys::Task<std::string> checked_path(HttpHead& head);
  /// False when the client's connection is over.
  sys::Task<bool> forward(HttpReader& request, HttpUrl url, size_t sent_ahead);
  /// Applies the request rules and the extensions. Throws a Failure.
  sys::Task<> admit(HttpReader& request, Forwarding& forwarding);
  sys::Task<std::unique_ptr<net::Stream>> send_aside(HttpHead head, std::string body);
  /// True if the connection was there already.
  sys::Task<bool> connect(size_t sent_ahead);
  sys::Task<> start_tls();
  sys::Task<HttpExchange::Outcome> exchange(HttpReader& request, const HttpUrl& url,
                                            const Forwarding& forwarding, size_t sent_ahead);
  sys::Task<> carry_upgraded(ResponseFilter* filter);
  sys::Task<bool> await_next_request();

  Context& context_;
  net::Stream& client_;
  bool tls_;
  std::unique_ptr<Permit> own_permit_;
  Permit* permit_ = nullptr;  // For the latest request, and for server_.
  std::unique_ptr<net::Stream> server_;
  bool server_ready_ = false;  // False until its TLS handshake, if it needs one.
  std::optional<sys::Task<>> handshake_;
  std::optional<net::CompanyProxy> server_proxy_;  // Set if server_ ends at the proxy.
  bool first_request_ = true;
};

/// Runs `work`, and answers a Failure with an HTTP response.
sys::Task<> answer_failure(sys::Loop& loop, net::Stream& client, sys::Task<> work);

}  // namespace jail::proxy
