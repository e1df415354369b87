#include "proxy/http/forwarder.h"

#include "net/bounds.h"
#include "proxy/http/approval.h"
#include "proxy/http/request_rules.h"
#include "proxy/tls/stream.h"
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
    if (permit_ == nullptr || permit_->target() != url.endpoint) {
      server_.reset();
      own_permit_ = co_await Permit::ask(context_.loop, context_.supervisor, url.endpoint,
                                         protocol::Use::plain_http);
      permit_ = own_permit_.get();
    }
    open = co_await forward(request, url, 0);
  }
  co_return std::nullopt;
}

void HttpForwarder::begin_handshake(Permit& permit, net::SocketPtr server) {
  permit_ = &permit;
  server_ = std::move(server);
  handshake_.emplace(start_tls()).start();
}

sys::Task<> HttpForwarder::serve_requests_for(Permit& permit, net::SocketPtr server,
                                              size_t sent_ahead) {
  permit_ = &permit;
  if (server) server_ = std::move(server);
  HttpUrl url{permit.target(), ""};
  for (bool open = true; open;) {
    HttpReader request(client_, HttpParser::Expect::request);
    open = co_await request.read_head_promptly(context_.loop);
    if (!open) break;
    url.path = co_await checked_path(request.head());
    if (request.head().values("Host").empty()) request.head().set("Host", url.authority());
    open = co_await forward(request, url, std::exchange(sent_ahead, 0));
  }
}

sys::Task<std::string> HttpForwarder::checked_path(HttpHead& head) {
  const Endpoint& target = permit_->target();
  if (head.method == "CONNECT")
    throw permit_->refuse("a request asked it for a tunnel with CONNECT");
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
    if (!claimed) throw permit_->refuse("a request named no valid host");
    // A secret must not follow a Host field to another site at the same address.
    bool allowed = *claimed == target;
    if (!permit_->is_inspected() || target.host.is_loopback()) {
      allowed = co_await permit_->may_name(claimed->host, /*in_tls_hello=*/false);
    }
    if (!allowed) {
      throw permit_->refuse("a request named another host, " +
                            (claimed->host == target.host ? claimed->str() : claimed->host.text()));
    }
  }
  co_return path;
}

sys::Task<> HttpForwarder::start_tls() {
  const Endpoint& target = permit_->target();
  auto secured =
      std::make_unique<TlsStream>(context_.tls_trust.expect(target.host), std::move(server_));
  auto greeting = secured->handshake();
  co_await sys::run_for(context_.loop, net::kConnectTime, greeting);
  try {
    if (!greeting.done()) throw sys::Error(sys::describe_errno(ETIMEDOUT), {}, ETIMEDOUT);
    co_await greeting;
  } catch (const sys::Error& error) {
    if (error.code() == 0) {
      permit_->refuse(
          sys::format("its TLS is not trusted ({}); name a private "
                      "authority in SSL_CERT_FILE",
                      error.what()));
    }
    throw net::unreachable(target, error);
  }
  server_ = std::move(secured);
}

sys::Task<bool> HttpForwarder::connect(size_t sent_ahead) {
  if (handshake_) {
    co_await *handshake_;
    handshake_.reset();
    // TLS session tickets may be waiting to be read, which is_silent() would take for a response.
    auto hang_up = server_->fill();
    hang_up.start();
    server_ready_ = !hang_up.done();
    hang_up.cancel();
    if (server_ready_) co_return true;
    server_.reset();
  }
  const bool reused = server_ && (sent_ahead > 0 || server_->is_silent());
  if (!reused) {
    const protocol::Use use = tls_ ? protocol::Use::tunnel : protocol::Use::plain_http;
    ServerSocket server = co_await permit_->connect(use);
    server_ = std::move(server.socket);
    server_proxy_ = std::move(server.http_proxy);
    server_ready_ = false;
  }
  if (tls_ && !server_ready_) co_await start_tls();
  server_ready_ = true;
  co_return reused;
}

sys::Task<Outcome> HttpForwarder::exchange(HttpReader& request, const HttpUrl& url,
                                           const Forwarding& forwarding, size_t sent_ahead) {
  const Endpoint& target = url.endpoint;
  HttpExchange exchange(context_.relay, request, *server_);
  if (forwarding.filter) exchange.filter_with(*forwarding.filter);
  if (forwarding.body) exchange.send_body(*forwarding.body);
  const net::CompanyProxy* proxy = server_proxy_ ? &*server_proxy_ : nullptr;
  if (proxy != nullptr) {
    if (sys::lower(request.head().method) == "trace") {
      throw permit_->refuse("TRACE would show the company proxy's credentials");
    }
    address_to_proxy(request.head(), url, *proxy);
  }
  const HttpExchange::Inspector inspect = [&](HttpHead& head) {
    if (proxy != nullptr) hide_proxy(head, target, *proxy);
  };
  co_return co_await exchange.run(inspect, sent_ahead);
}

sys::Task<> HttpForwarder::carry_upgraded(ResponseFilter* filter) {
  if (filter == nullptr) co_return co_await context_.relay.join(client_, *server_);
  auto up = context_.relay.copy_stream(client_, *server_);
  auto down = filter->copy_upgraded(*server_, client_);
  co_await net::both(up, down);
}

sys::Task<> HttpForwarder::admit(HttpReader& request, Forwarding& forwarding) {
  std::optional<JudgedRequest> judged;
  if (permit_->is_inspected())
    judged = co_await judge_request(context_.network, *permit_, request, forwarding);
  const OutgoingRequest outgoing{request, *permit_, judged ? &judged->request : nullptr, tls_,
                                 std::bind_front(&HttpForwarder::send_aside, this)};
  if (judged && judged->asks) co_await await_approval(outgoing, forwarding);
  for (const auto& entry : context_.extensions) {
    co_await entry.second->prepare(outgoing, forwarding);
    if (forwarding.response) co_return;
  }
  if (judged) co_await permit_->record(judged->request, judged->rule);
}

sys::Task<std::unique_ptr<net::Stream>> HttpForwarder::send_aside(HttpHead head, std::string body) {
  co_await connect(0);
  const HttpUrl url{permit_->target(), head.target};
  if (server_proxy_) address_to_proxy(head, url, *server_proxy_);
  std::unique_ptr<net::Stream> server = std::move(server_);
  const std::string request = head.str() + body;
  co_await server->write(request);
  co_return server;
}

sys::Task<bool> HttpForwarder::forward(HttpReader& request, HttpUrl url, size_t sent_ahead) {
  const bool inspected = permit_->is_inspected();
  if (inspected) request.head().target = url.path;
  Forwarding forwarding;
  co_await admit(request, forwarding);
  if (forwarding.response) {
    co_await net::say_last(context_.loop, client_, std::move(*forwarding.response));
    co_return false;
  }
  if (inspected) url.path = request.head().target;
  const bool reused = co_await connect(sent_ahead);
  if (forwarding.custom_exchange) {
    std::string response = co_await forwarding.custom_exchange->run(request.head(), *server_);
    forwarding = {};
    co_await net::say_last(context_.loop, client_, std::move(response));
    co_return false;
  }
  const Outcome outcome = co_await exchange(request, url, forwarding, sent_ahead);
  const std::unique_ptr<ResponseFilter> filter = std::move(forwarding.filter);
  forwarding = {};

  // Clients know to retry when a connection that they have used before closes without an answer.
  if (outcome == Outcome::unanswered && (first_request_ || !reused)) {
    throw net::unreachable(url.endpoint, sys::Error("it closed the connection"),
                           server_proxy_ ? &*server_proxy_ : nullptr);
  }
  first_request_ = false;
  if (outcome == Outcome::upgraded) co_await carry_upgraded(filter.get());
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
