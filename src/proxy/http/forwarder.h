#pragma once

#include "net/context.h"
#include "proxy/http/exchange.h"

namespace jail::credentials {
struct Passage;
}

namespace jail::proxy {

/// Takes the HTTP requests of one client to their servers, each through the Gate.
class HttpForwarder {
 public:
  /// Under `tls`, the client's has been opened, and the server is reached by verified TLS only.
  enum class Security : uint8_t { plain, tls };

  HttpForwarder(net::Context& context, net::Stream& client, Security security = Security::plain)
      : context_(context), client_(client), tls_(security == Security::tls) {}

  /// For a client that knows it talks to a proxy. Ends with the connection, or returns the target
  /// of a CONNECT. Throws a Failure.
  sys::Task<std::optional<policy::Endpoint>> serve_proxy_requests();

  /// Begins the TLS handshake on `server`, for the first request. `target` must outlive this.
  void begin_handshake(const policy::Endpoint& target, net::SocketPtr server);

  /// For a client that believes it talks to one host; its requests must name that host. `server`
  /// may be a connection to it, which already has the first `sent_ahead` bytes. Throws a Failure.
  sys::Task<> serve_requests_for(net::Permit permit, net::SocketPtr server, size_t sent_ahead);

 private:
  std::string checked_path(HttpHead& head, const policy::Endpoint& target);
  /// False when the client's connection is over.
  sys::Task<bool> forward(HttpReader& request, HttpUrl url, size_t sent_ahead);
  /// True if the connection was there already.
  sys::Task<bool> connect(const net::Permit& permit, size_t sent_ahead);
  sys::Task<> start_tls(const policy::Endpoint& target);
  sys::Task<HttpExchange::Outcome> exchange(HttpReader& request, const HttpUrl& url,
                                            const credentials::Passage& passage, size_t sent_ahead);
  sys::Task<> carry_upgraded(const credentials::Masks* masks);
  sys::Task<bool> await_next_request();

  net::Context& context_;
  net::Stream& client_;
  bool tls_;
  std::optional<net::Permit> permit_;  // For the latest request.
  std::unique_ptr<net::Stream> server_;
  bool server_ready_ = false;  // False until its TLS handshake, if it needs one.
  std::optional<sys::Task<>> handshake_;
  std::optional<policy::Endpoint> server_target_;
  const net::CompanyProxy* server_proxy_ = nullptr;  // Set if server_ ends at the proxy.
  bool first_request_ = true;
};

/// Runs `work`, and answers a Failure with an HTTP response.
sys::Task<> answer_failure(sys::Loop& loop, net::Stream& client, sys::Task<> work);

}  // namespace jail::proxy
