#include "proxy/proxy_client.h"

#include "net/bounds.h"
#include "proxy/http/forwarder.h"
#include "proxy/socks.h"
#include "proxy/tunnel.h"

namespace jail::proxy {
namespace {

constexpr std::string_view kEstablished = "HTTP/1.1 200 Connection established\r\n\r\n";

sys::Task<> serve_http(Context& context, net::Socket& client) {
  std::optional<policy::Endpoint> target;
  {
    HttpForwarder forwarder(context, client);
    target = co_await forwarder.serve_proxy_requests();
  }
  if (!target) co_return;
  Tunnel tunnel(context, client);
  co_await tunnel.open(*target);
  co_await client.write(kEstablished);
  co_await tunnel.carry();
}

sys::Task<> serve_socks(Context& context, net::Socket& client) {
  auto reading = socks::read_request(client);
  co_await sys::run_for(context.loop, net::kGreetingTime, reading);
  if (!reading.done()) co_return;
  socks::Request request = co_await reading;
  reading.cancel();
  if (!request.target) co_return co_await net::say_last(context.loop, client, request.rejection);

  Tunnel tunnel(context, client);
  auto outcome = socks::Reply::succeeded;
  try {
    co_await tunnel.open(*request.target);
  } catch (const net::Failure& failure) {
    outcome = socks::reply_for(failure);
  }
  const std::string reply = socks::encode(outcome);
  if (outcome != socks::Reply::succeeded)
    co_return co_await net::say_last(context.loop, client, reply);
  co_await client.write(reply);
  co_await tunnel.carry();
}

}  // namespace

sys::Task<> serve_proxy_client(Context& context, net::Socket& client) {
  auto first_bytes = client.fill();
  co_await sys::run_for(context.loop, net::kGreetingTime, first_bytes);
  first_bytes.cancel();
  if (client.input().empty()) co_return;
  if (client.input().front() == socks::kVersion) co_return co_await serve_socks(context, client);
  co_await answer_failure(context.loop, client, serve_http(context, client));
}

}  // namespace jail::proxy
