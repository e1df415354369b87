#include "proxy/http/exchange.h"

#include <algorithm>

#include "sys/format.h"

namespace jail::proxy {
namespace {

constexpr unsigned kSwitchingProtocols = 101;

// After an upgrade to these, further requests would follow whose Host is not checked.
bool carries_http(const std::string& protocol) {
  return protocol.starts_with("h2") || protocol.starts_with("http") || protocol.starts_with("tls");
}

void strip_but_keep_upgrade(HttpHead& head) {
  std::string protocols = sys::join(head.values("Upgrade"), ", ");
  head.drop_hop_by_hop();
  head.set("Connection", "Upgrade");
  head.set("Upgrade", std::move(protocols));
}

}  // namespace

HttpExchange::HttpExchange(net::Relay& relay, HttpReader& request, net::Stream& server)
    : relay_(relay),
      request_(request),
      client_(request.source()),
      server_(server),
      client_keeps_alive_(request.head().wants_keep_alive()) {
  HttpHead& head = request.head();
  const sys::Strings protocols = head.tokens("Upgrade");
  upgrade_offered_ = sys::contains(head.tokens("Connection"), "upgrade") && !protocols.empty() &&
                     std::ranges::none_of(protocols, carries_http);
  if (upgrade_offered_) {
    strip_but_keep_upgrade(head);
  } else {
    head.drop_hop_by_hop();
    if (!client_keeps_alive_) head.set("Connection", "close");
  }
}

sys::Task<HttpExchange::Outcome> HttpExchange::run(Inspector inspect, size_t sent_ahead) {
  auto sending = send_request(sent_ahead);
  auto returning = return_responses(inspect);
  try {
    co_await sys::Either(sending, returning);
    if (sending.done()) co_await sending;
    co_return co_await returning;
  } catch (const sys::Error& error) {
    server_.abort();
    if (!answering_) throw;
    client_.abort();
    throw sys::Error(error.what());
  }
}

sys::Task<> HttpExchange::send_request(size_t sent_ahead) {
  std::string head = request_.head().str().erase(0, sent_ahead);
  // A server that stops reading may still send a response.
  bool taken = false;
  if (body_ == nullptr) {
    taken = co_await request_.copy(std::move(head), relay_, server_);
  } else {
    taken = co_await server_.write(head);
    if (taken) taken = co_await server_.write(*body_);
  }
  request_sent_ = taken;
  if (!taken || !client_.input().empty()) co_return;

  // A server that is streaming, or thinking, should learn that the client has left.
  const bool more = co_await client_.fill();
  if (!more) server_.end_output();
}

sys::Task<bool> HttpExchange::read_response(HttpReader& response) {
  try {
    co_return co_await response.read_head();
  } catch (const net::Failure& failure) {
    throw net::Failure(net::Failure::Kind::upstream,
                       sys::format("bad response: {}", failure.what()));
  } catch (const sys::Error&) {
    co_return false;
  }
}

sys::Task<HttpExchange::Outcome> HttpExchange::return_responses(const Inspector& inspect) {
  const auto expect = request_.head().method == "HEAD" ? HttpParser::Expect::response_without_body
                                                       : HttpParser::Expect::response;
  for (;;) {
    HttpReader response(server_, expect);
    const bool answered = co_await read_response(response);
    if (!answered) co_return Outcome::unanswered;
    HttpHead& head = response.head();
    inspect(head);
    if (filter_ != nullptr) filter_->filter_head(head);
    if (head.status >= 200) co_return co_await return_final(response);

    const bool switching = head.status == kSwitchingProtocols;
    if (switching && !(upgrade_offered_ && request_sent_)) {
      throw net::Failure(net::Failure::Kind::upstream,
                         "bad response: an upgrade that was not asked for");
    }
    if (switching) {
      strip_but_keep_upgrade(head);
    } else {
      head.drop_hop_by_hop();
    }
    const std::string text = head.str();
    const bool taken = co_await client_.write(text);
    if (!taken) co_return Outcome::finished;
    if (switching) co_return Outcome::upgraded;
  }
}

sys::Task<HttpExchange::Outcome> HttpExchange::return_final(HttpReader& response) {
  HttpHead& head = response.head();
  const bool server_stays = head.wants_keep_alive();
  // What is left of an unfinished request body must not be read as the next request.
  const bool client_stays = client_keeps_alive_ && request_sent_ && !response.ends_at_close();
  head.drop_hop_by_hop();
  if (!client_stays) {
    head.set("Connection", "close");
  } else if (head.minor_version == 0 || request_.head().minor_version == 0) {
    head.set("Connection", "keep-alive");
  }

  answering_ = true;
  auto passing = filter_ != nullptr ? filter_->pass_on(response, client_)
                                    : response.copy(head.str(), relay_, client_);
  const bool taken = co_await passing;
  if (!taken || !client_stays) co_return Outcome::finished;
  co_return server_stays ? Outcome::reusable : Outcome::server_spent;
}

}  // namespace jail::proxy
