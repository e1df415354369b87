#include "proxy/http/forwarder.h"

#include "features/credentials/proxy/broker.h"
#include "features/credentials/proxy/websocket.h"
#include "net/bounds.h"
#include "sys/format.h"

namespace jail::proxy {
namespace {

using Outcome = HttpExchange::Outcome;
using policy::Endpoint;

Endpoint connect_target(const HttpHead& head) {
  auto target = policy::parse_authority(head.target);
  if (target) return std::move(*target);
  throw net::Failure(net::Failure::Kind::malformed,
                     sys::format("'{}' is not a host and port", sys::printable(head.target)));
}

void address_to_proxy(HttpHead& head, const HttpUrl& url, const net::CompanyProxy& proxy) {
  head.target = "http://" + url.authority() + (url.path == "*" ? "" : url.path);
  if (std::string value = proxy.authorization(); !value.empty()) {
    head.set("Proxy-Authorization", std::move(value));
  }
}

// A proxy's own error page can quote the request, with the credentials in it.
void hide_proxy(HttpHead& response, const Endpoint& target, const net::CompanyProxy& proxy) {
  if (response.status == 407 || !response.values("X-Squid-Error").empty()) {
    throw net::unreachable(target, proxy.objection(response.status), &proxy);
  }
  response.erase("Via");
}

}  // namespace

sys::Task<std::optional<Endpoint>> HttpForwarder::serve_proxy_requests() {
  for (bool open = true; open;) {
    HttpReader request(client_, HttpParser::Expect::request);
    open = co_await request.read_head_promptly(context_.loop);
    if (!open) break;
    HttpHead& head = request.head();
    if (head.method == "CONNECT") co_return connect_target(head);
    const HttpUrl url = HttpUrl::parse(head.target);
    head.target = url.path;
    head.set("Host", url.authority());
    open = co_await forward(request, url, 0);
  }
  co_return std::nullopt;
}

void HttpForwarder::begin_handshake(const Endpoint& target, net::SocketPtr server) {
  server_ = std::move(server);
  handshake_.emplace(start_tls(target)).start();
}

sys::Task<> HttpForwarder::serve_requests_for(net::Permit permit, net::SocketPtr server,
                                              size_t sent_ahead) {
  const Endpoint& target = permit.target;
  permit_ = permit;
  if (server) server_ = std::move(server);
  server_target_ = target;
  HttpUrl url{target, ""};
  for (bool open = true; open;) {
    HttpReader request(client_, HttpParser::Expect::request);
    open = co_await request.read_head_promptly(context_.loop);
    if (!open) break;
    url.path = checked_path(request.head(), target);
    if (request.head().values("Host").empty()) request.head().set("Host", url.authority());
    open = co_await forward(request, url, std::exchange(sent_ahead, 0));
  }
}

std::string HttpForwarder::checked_path(HttpHead& head, const Endpoint& target) {
  net::Gate& gate = context_.gate;
  if (head.method == "CONNECT") throw gate.refuse(target, "a request asked it for a tunnel");
  sys::Strings named = head.values("Host");
  if (named.size() > 1)
    throw net::Failure(net::Failure::Kind::malformed, "the request has two Host fields");
  std::string path = head.target;
  if (!path.starts_with('/') && path != "*") {
    const HttpUrl url = HttpUrl::parse(head.target);
    named.push_back(url.authority());
    path = url.path;
  }
  for (const std::string& authority : named) {
    const auto claimed = policy::parse_authority(authority, target.port);
    if (!claimed) throw gate.refuse(target, "a request named no valid host");
    // A secret must not follow a Host field to another site at the same address.
    const bool exact = context_.inspects(target) && !target.host.is_loopback();
    if (exact ? *claimed != target : !gate.may_name(target, claimed->host)) {
      throw gate.refuse(target,
                        "a request named another host, " +
                            (claimed->host == target.host ? claimed->str() : claimed->host.text()));
    }
  }
  return path;
}

sys::Task<> HttpForwarder::start_tls(const Endpoint& target) {
  auto secured =
      std::make_unique<TlsStream>(context_.broker->trust().expect(target.host), std::move(server_));
  auto greeting = secured->handshake();
  co_await sys::run_for(context_.loop, net::kConnectTime, greeting);
  try {
    if (!greeting.done()) throw sys::Error(sys::describe_errno(ETIMEDOUT), {}, ETIMEDOUT);
    co_await greeting;
  } catch (const sys::Error& error) {
    if (error.code() == 0) {
      context_.gate.refuse(target, sys::format("its TLS is not trusted ({}); name a private "
                                               "authority in SSL_CERT_FILE",
                                               error.what()));
    }
    throw net::unreachable(target, error);
  }
  server_ = std::move(secured);
}

sys::Task<bool> HttpForwarder::connect(const net::Permit& permit, size_t sent_ahead) {
  const Endpoint& target = permit.target;
  net::Gate& gate = context_.gate;
  if (handshake_) {
    co_await *handshake_;
    handshake_.reset();
    // Session tickets may wait on it, which is_silent() would take for an answer.
    auto hang_up = server_->fill();
    hang_up.start();
    server_ready_ = !hang_up.done();
    hang_up.cancel();
    if (server_ready_) co_return true;
    server_.reset();
  }
  const bool reused =
      server_ && server_target_ == target && (sent_ahead > 0 || server_->is_silent());
  if (!reused) {
    auto opening = tls_ ? gate.connect(permit) : gate.connect_for_http(permit);
    server_ = co_await opening;
    server_ready_ = false;
    server_target_ = target;
    server_proxy_ = tls_ ? nullptr : gate.http_proxy_for(target);
  }
  if (tls_ && !server_ready_) co_await start_tls(target);
  server_ready_ = true;
  co_return reused;
}

sys::Task<Outcome> HttpForwarder::exchange(HttpReader& request, const HttpUrl& url,
                                           const credentials::Passage& passage, size_t sent_ahead) {
  net::Gate& gate = context_.gate;
  const Endpoint& target = url.endpoint;
  HttpExchange exchange(context_.relay, request, *server_);
  if (passage.masks != nullptr) exchange.mask_with(*passage.masks);
  if (passage.body) exchange.send_body(*passage.body);
  const net::CompanyProxy* proxy = server_proxy_;
  if (proxy != nullptr) {
    if (sys::lower(request.head().method) == "trace") {
      throw gate.refuse(target, "TRACE would show the company proxy's credentials");
    }
    address_to_proxy(request.head(), url, *proxy);
  }
  const HttpExchange::Inspector inspect = [&](HttpHead& head) {
    if (proxy != nullptr) hide_proxy(head, target, *proxy);
    if (passage.carries_secret && head.is_compressed()) {
      throw gate.refuse(target, "it compressed a response unasked, which could hide a secret");
    }
  };
  co_return co_await exchange.run(inspect, sent_ahead);
}

sys::Task<> HttpForwarder::carry_upgraded(const credentials::Masks* masks) {
  if (masks == nullptr) co_return co_await context_.relay.join(client_, *server_);
  auto up = context_.relay.copy_stream(client_, *server_);
  auto down = credentials::copy_frames(*server_, client_, *masks);
  co_await net::both(up, down);
}

sys::Task<bool> HttpForwarder::forward(HttpReader& request, HttpUrl url, size_t sent_ahead) {
  const Endpoint& target = url.endpoint;
  if (!permit_ || permit_->target != target) {
    std::string rule = co_await context_.gate.check(target);
    permit_ = net::Permit{target, std::move(rule)};
  }
  const net::Permit& permit = *permit_;
  const bool inspected = context_.inspects(target);
  if (inspected) request.head().target = url.path;
  credentials::Passage passage;
  if (context_.broker) {
    co_await context_.broker->admit(context_.gate, request, permit, tls_, passage);
  }
  if (inspected) url.path = request.head().target;
  if (passage.tokens) co_await passage.tokens->lock(context_.loop);
  const bool reused = co_await connect(permit, sent_ahead);
  if (passage.tokens) {
    std::string response =
        co_await passage.tokens->run(context_.loop, request.head(), *server_, *passage.masks);
    co_await net::say_last(context_.loop, client_, std::move(response));
    co_return false;
  }
  const Outcome outcome = co_await exchange(request, url, passage, sent_ahead);
  const credentials::Masks* masks = passage.masks;
  passage = {};

  // Clients know to retry when a connection that they have used before closes without an answer.
  if (outcome == Outcome::unanswered && (first_request_ || !reused)) {
    throw net::unreachable(target, sys::Error("it closed the connection"), server_proxy_);
  }
  first_request_ = false;
  if (outcome == Outcome::upgraded) co_await carry_upgraded(masks);
  if (outcome != Outcome::reusable) server_.reset();
  if (outcome == Outcome::reusable || outcome == Outcome::server_spent) {
    co_return co_await await_next_request();
  }
  co_await net::say_last(context_.loop, client_, std::string());
  co_return false;
}

sys::Task<bool> HttpForwarder::await_next_request() {
  if (!client_.input().empty()) co_return true;
  auto request = client_.fill();
  if (server_ && server_->input().empty()) {
    auto hang_up = server_->fill();
    co_await sys::Either(request, hang_up);
    if (!request.done()) {
      hang_up.cancel();
      server_.reset();
    }
  }
  co_return co_await request;
}

sys::Task<> answer_failure(sys::Loop& loop, net::Stream& client, sys::Task<> work) {
  std::string response;
  try {
    co_return co_await work;
  } catch (const net::Failure& failure) {
    response = failure_response(failure);
  }
  work.cancel();
  co_await net::say_last(loop, client, std::move(response));
}

}  // namespace jail::proxy
