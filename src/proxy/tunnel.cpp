#include "proxy/tunnel.h"

#include "net/bounds.h"
#include "net/claim.h"
#include "proxy/http/forwarder.h"
#include "proxy/sniff.h"
#include "proxy/tls/hello.h"
#include "proxy/tls/stream.h"
#include "sys/format.h"

namespace jail::proxy {
namespace {

// How long a failed connection waits to learn whether its client would understand an answer.
constexpr std::chrono::milliseconds kFirstBytesTime{500};

sys::Task<TlsHello> read_tls_hello(net::Stream& client) {
  for (;;) {
    TlsHello hello = parse_tls_hello(client.input());
    if (hello.state != TlsHello::State::incomplete) co_return hello;
    const bool more = co_await client.fill();
    if (!more) co_return hello;
  }
}

/// Why `hello` may not go to the permit's target; empty if it may.
sys::Task<std::string> objection_to(const TlsHello& hello, Permit& permit) {
  if (hello.state != TlsHello::State::complete)
    co_return "its TLS hello was malformed or unfinished";
  if (!hello.server_name) {
    // SNI cannot carry an IP address.
    const policy::Host& host = permit.target().host;
    co_return host.is_address() || host.is_loopback() ? "" : "its TLS hello named no host";
  }
  const auto claimed = policy::Host::parse(*hello.server_name);
  if (!claimed) co_return "its TLS hello named no valid host";
  const bool allowed = co_await permit.may_name(*claimed, /*in_tls_hello=*/true);
  if (allowed) co_return "";
  co_return "its TLS hello named another host, " + claimed->text();
}

}  // namespace

sys::Task<> Tunnel::open(const policy::Endpoint& target) {
  const net::Claim early(client_.input().capacity());
  std::unique_ptr<Permit> permit =
      co_await Permit::ask(context_.loop, context_.supervisor, target, protocol::Use::tunnel);
  co_await open(std::move(permit));
}

sys::Task<> Tunnel::open(std::unique_ptr<Permit> permit) {
  permit_ = std::move(permit);
  if (permit_->takes_only_http()) co_return;
  ServerSocket server = co_await permit_->connect(protocol::Use::tunnel);
  server_ = std::move(server.socket);
}

sys::Task<> Tunnel::carry() {
  net::Relay& relay = context_.relay;
  if (!permit_->is_inspected() && permit_->is_host_port()) {
    co_return co_await relay.join(client_, *server_);
  }
  Next next = Next::http;
  if (server_) {
    // The server may be the one to speak first.
    auto down = relay.copy_stream(*server_, client_);
    auto screening = screen();
    co_await sys::Either(screening, down);
    if (down.done()) co_await down;
    next = co_await screening;
    screening.cancel();
    if (next == Next::relay) {
      auto up = relay.copy_stream(client_, *server_);
      co_return co_await net::both(up, down);
    }
  }
  if (next == Next::open_tls) co_return co_await open_tls();
  if (next == Next::refuse) {
    permit_->refuse(context_.network.is_checked(permit_->target())
                        ? "it has rules for requests, and this was not HTTP"
                        : "it accepts only your own keys, and this was not HTTP");
    co_return client_.abort();
  }
  if (next == Next::deny) {
    server_.reset();
    co_return co_await net::say_last(context_.loop, client_, std::string(kTlsAccessDenied));
  }
  HttpForwarder forwarder(context_, client_);
  auto requests = forwarder.serve_requests_for(*permit_, std::move(server_), sent_ahead_);
  co_await answer_failure(context_.loop, client_, std::move(requests));
}

sys::Task<Tunnel::Next> Tunnel::screen() {
  std::string& input = client_.input();
  Protocol protocol = sniff(input, permit_->target().port);
  while (protocol == Protocol::undecided) {
    // A client may send a few bytes and wait for the answer, so an unfinished line is forwarded at
    // once. But an inspected request must be read whole before any of it is sent.
    const std::string_view unsent =
        permit_->is_inspected() ? "" : std::string_view(input).substr(sent_ahead_);
    bool open = co_await server_->write(unsent);
    sent_ahead_ += unsent.size();
    if (open) open = co_await client_.fill();
    if (!open) break;
    protocol = sniff(input, permit_->target().port);
  }
  if (protocol == Protocol::http) {
    // The request is written anew without the empty lines before it.
    sent_ahead_ -= std::min(sent_ahead_, input.find_first_not_of("\r\n"));
    co_return Next::http;
  }
  if (protocol == Protocol::tls) {
    const bool passed = co_await check_tls_hello();
    if (!passed) co_return Next::deny;
    if (permit_->is_inspected()) co_return Next::open_tls;
  }
  if (permit_->is_checked() && !input.empty()) co_return Next::refuse;
  input.erase(0, sent_ahead_);
  co_return Next::relay;
}

sys::Task<bool> Tunnel::check_tls_hello() {
  auto reading = read_tls_hello(client_);
  co_await sys::run_for(context_.loop, net::kGreetingTime, reading);
  TlsHello hello;
  if (reading.done()) hello = co_await reading;
  may_be_node_ = hello.may_be_node;
  const std::string objection = co_await objection_to(hello, *permit_);
  if (!objection.empty()) permit_->refuse(objection);
  co_return objection.empty();
}

sys::Task<> Tunnel::open_tls() {
  net::Owned<SSL> session = co_await context_.tls_server.new_session(*permit_);
  TlsStream inner(std::move(session), client_);
  HttpForwarder forwarder(context_, inner, HttpForwarder::Security::tls);
  forwarder.begin_handshake(*permit_, std::move(server_));
  if (may_be_node_) {
    for (const auto& entry : context_.extensions) co_await entry.second->await_node(*permit_);
  }
  auto greeting = inner.handshake();
  co_await sys::run_for(context_.loop, net::kGreetingTime, greeting);
  if (!greeting.done()) co_return;
  try {
    co_await greeting;
  } catch (const sys::Error& error) {
    if (error.code() != 0) throw;
    throw permit_->refuse(
        sys::format("a program refused jail's TLS ({}); it must speak HTTP/1.1 and trust "
                    "$SSL_CERT_FILE",
                    error.what()));
  }
  auto requests = forwarder.serve_requests_for(*permit_, nullptr, 0);
  co_await answer_failure(context_.loop, inner, std::move(requests));
}

sys::Task<> reject_client(sys::Loop& loop, net::Socket& client, uint16_t port,
                          std::string response) {
  auto first_bytes = client.fill();
  co_await sys::run_for(loop, kFirstBytesTime, first_bytes);
  first_bytes.cancel();
  if (sniff(client.input(), port) == Protocol::http) {
    co_await net::say_last(loop, client, std::move(response));
  } else {
    client.abort();
  }
}

}  // namespace jail::proxy
