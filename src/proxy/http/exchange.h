// Carries one HTTP request and its response. It runs in the proxy process, and trusts neither side.
#pragma once

#include <functional>

#include "proxy/http/reader.h"
#include "proxy/http/response_filter.h"

namespace jail::proxy {

/// One request and its response between any two streams. The request body is sent while responses
/// are read, which "Expect: 100-continue" and early error responses need.
class HttpExchange {
 public:
  enum class Outcome : uint8_t {
    reusable,      ///< Both connections can take another request.
    server_spent,  ///< Only the client's can.
    finished,      ///< The client's must be closed.
    upgraded,      ///< They now speak another protocol.
    unanswered,    ///< The server closed without responding, and nothing was sent to the client.
  };
  /// Sees each response head before the client does. May change it, or throw a Failure.
  using Inspector = std::function<void(HttpHead&)>;

  /// Takes a request whose head has been read, and strips its hop-by-hop fields. The caller may
  /// then rewrite that head.
  HttpExchange(net::Relay& relay, HttpReader& request, net::Stream& server);

  /// `filter` must outlive the exchange.
  void filter_with(ResponseFilter& filter) { filter_ = &filter; }
  /// For a request whose body has been read. `body` must outlive the exchange.
  void send_body(const std::string& body) { body_ = &body; }

  /// The server already has the first `sent_ahead` bytes of the request. A Failure is thrown only
  /// while the client can still be told; after that it is reset, and a sys::Error is thrown.
  sys::Task<Outcome> run(Inspector inspect, size_t sent_ahead = 0);

 private:
  sys::Task<> send_request(size_t sent_ahead);
  sys::Task<Outcome> return_responses(const Inspector& inspect);
  sys::Task<bool> read_response(HttpReader& response);
  sys::Task<Outcome> return_final(HttpReader& response);

  net::Relay& relay_;
  HttpReader& request_;
  net::Stream& client_;
  net::Stream& server_;
  ResponseFilter* filter_ = nullptr;
  const std::string* body_ = nullptr;
  bool client_keeps_alive_;
  bool upgrade_offered_ = false;
  bool request_sent_ = false;
  bool answering_ = false;
};

}  // namespace jail::proxy
