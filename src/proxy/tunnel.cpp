#include "proxy/tunnel.h"

#include "features/credentials/proxy/broker.h"
#include "net/bounds.h"
#include "net/claim.h"
#include "proxy/http/forwarder.h"
#include "proxy/sniff.h"
#include "proxy/tls/hello.h"
#include "sys/format.h"

namespace jail::proxy {
namespace {

// How long a failed connection waits to learn whether its client would understand an answer.
constexpr std::chrono::milliseconds kFirstBytesTime{500};
// Node 24.24 looks into a tunnel just after it has sent its TLS hello, and drops one that holds an
// answer already. So the broker answers no sooner than a distant server, and greets that meanwhile.
constexpr std::chrono::milliseconds kHelloDelay{25};

sys::Task<TlsHello> read_tls_hello(net::Stream& client) {
  for (;;) {
    TlsHello hello = parse_tls_hello(client.input());
    if (hello.state != TlsHello::State::incomplete) co_return hello;
    const bool more = co_await client.fill();
    if (!more) co_return hello;
  }
}

/// Why `hello` may not go to `target`; empty if it may.
std::string objection_to(const TlsHello& hello, const policy::Endpoint& target,
                         const net::Gate& gate) {
  if (hello.state != TlsHello::State::complete) return "its TLS hello was malformed or unfinished";
  if (!hello.server_name) {
    // TLS has no way to name an address.
    const bool nameless = target.host.is_address() || target.host.is_loopback();
    return nameless ? "" : "its TLS hello named no host";
  }
  const auto claimed = policy::Host::parse(*hello.server_name);
  if (!claimed) return "its TLS hello named no valid host";
  if (gate.may_name(target, *claimed)) return {};
  return "its TLS hello named another host, " + claimed->text();
}

}  // namespace

sys::Task<> Tunnel::open() {
  const net::Claim early(client_.input().capacity());
  rule_ = co_await context_.gate.check(target_);
  // Company proxies commonly refuse CONNECT to port 80, so those requests go to them one by one.
  if (target_.port == 80 && context_.gate.http_proxy_for(target_) != nullptr) co_return;
  auto opening = context_.gate.connect(permit());
  server_ = co_await opening;
}

sys::Task<> Tunnel::carry() {
  net::Relay& relay = context_.relay;
  if (!inspected_ && context_.gate.rules().is_host_port(target_)) {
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
    context_.gate.refuse(target_, "it has rules for requests, and this was not HTTP");
    co_return client_.abort();
  }
  if (next == Next::deny) {
    server_.reset();
    co_return co_await net::say_last(context_.loop, client_, std::string(kTlsAccessDenied));
  }
  HttpForwarder forwarder(context_, client_);
  auto requests = forwarder.serve_requests_for(permit(), std::move(server_), sent_ahead_);
  co_await answer_failure(context_.loop, client_, std::move(requests));
}

sys::Task<Tunnel::Next> Tunnel::screen() {
  std::string& input = client_.input();
  Protocol protocol = sniff(input, target_.port);
  while (protocol == Protocol::undecided) {
    // A client may send a word and wait for the answer, so an unfinished line is not held back.
    // But the broker must see a request before any of it leaves.
    const std::string_view unsent = inspected_ ? "" : std::string_view(input).substr(sent_ahead_);
    bool open = co_await server_->write(unsent);
    sent_ahead_ += unsent.size();
    if (open) open = co_await client_.fill();
    if (!open) break;
    protocol = sniff(input, target_.port);
  }
  if (protocol == Protocol::http) {
    // The request is written anew without the empty lines before it.
    sent_ahead_ -= std::min(sent_ahead_, input.find_first_not_of("\r\n"));
    co_return Next::http;
  }
  if (protocol == Protocol::tls) {
    const bool passed = co_await check_tls_hello();
    if (!passed) co_return Next::deny;
    if (inspected_) co_return Next::open_tls;
  }
  if (context_.gate.rules().has_rules(target_) && !input.empty()) co_return Next::refuse;
  input.erase(0, sent_ahead_);
  co_return Next::relay;
}

sys::Task<bool> Tunnel::check_tls_hello() {
  auto reading = read_tls_hello(client_);
  co_await sys::run_for(context_.loop, net::kGreetingTime, reading);
  TlsHello hello;
  if (reading.done()) hello = co_await reading;
  const std::string objection = objection_to(hello, target_, context_.gate);
  if (!objection.empty()) context_.gate.refuse(target_, objection);
  // A host port has three names, and the certificates must bear the one that the client used.
  // Under any other name, its rules for requests would no longer apply.
  const policy::Network& rules = context_.gate.rules();
  const auto used = policy::Host::parse(hello.server_name.value_or(""));
  if (used && rules.is_host_port(target_) && rules.is_host_port({*used, target_.port})) {
    target_.host = *used;
  }
  co_return objection.empty();
}

sys::Task<> Tunnel::open_tls() {
  TlsStream inner(context_.broker->authority().impersonate(target_.host), client_);
  HttpForwarder forwarder(context_, inner, HttpForwarder::Security::tls);
  forwarder.begin_handshake(target_, std::move(server_));
  co_await sys::sleep(context_.loop, kHelloDelay);
  auto greeting = inner.handshake();
  co_await sys::run_for(context_.loop, net::kGreetingTime, greeting);
  if (!greeting.done()) co_return;
  try {
    co_await greeting;
  } catch (const sys::Error& error) {
    if (error.code() != 0) throw;
    throw context_.gate.refuse(
        target_, sys::format("a program refused jail's TLS ({}); it must speak HTTP/1.1 and trust "
                             "$SSL_CERT_FILE",
                             error.what()));
  }
  auto requests = forwarder.serve_requests_for(permit(), nullptr, 0);
  co_await answer_failure(context_.loop, inner, std::move(requests));
}

sys::Task<> serve_transparent(net::Context& context, net::Socket& client, policy::Endpoint target) {
  const uint16_t port = target.port;
  Tunnel tunnel(context, client, std::move(target));
  std::string response;
  try {
    co_await tunnel.open();
  } catch (const net::Failure& failure) {
    response = failure_response(failure);
  }
  if (response.empty()) co_return co_await tunnel.carry();

  auto first_bytes = client.fill();
  co_await sys::run_for(context.loop, kFirstBytesTime, first_bytes);
  first_bytes.cancel();
  if (sniff(client.input(), port) == Protocol::http) {
    co_await net::say_last(context.loop, client, std::move(response));
  } else {
    client.abort();
  }
}

}  // namespace jail::proxy
