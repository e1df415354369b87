#include "proxy/dns/resolver.h"

#include <array>

#include "net/bounds.h"
#include "net/bytes.h"
#include "proxy/dns/message.h"

namespace jail::proxy {
namespace {

constexpr size_t kMaxQuery = 1500;
constexpr int kQueriesPerTurn = 32;

DnsQuery::Status dns_status(protocol::LookupResult::Status status) {
  using Result = protocol::LookupResult::Status;
  if (status == Result::ok) return DnsQuery::Status::ok;
  return status == Result::no_such_name ? DnsQuery::Status::no_such_name
                                        : DnsQuery::Status::server_failure;
}

/// Empty for a packet that deserves no answer.
sys::Task<std::string> answer_query(SupervisorLink& supervisor, std::string_view packet) {
  const auto query = DnsQuery::parse(packet);
  if (!query) co_return std::string();
  // Programs make reverse lookups on their own, so those are not reported as refusals.
  if (query->type() == DnsQuery::Type::ptr || query->name().empty()) {
    co_return query->answer(DnsQuery::Status::no_such_name);
  }
  protocol::Lookup lookup{query->name(), protocol::Lookup::Type::other};
  if (query->type() == DnsQuery::Type::a) lookup.type = protocol::Lookup::Type::a;
  if (query->type() == DnsQuery::Type::aaaa) lookup.type = protocol::Lookup::Type::aaaa;
  auto asking = supervisor.ask<protocol::LookupResult>(std::move(lookup));
  try {
    const protocol::LookupResult result = co_await asking;
    co_return query->answer(dns_status(result.status), result.address);
  } catch (const sys::Error&) {
    co_return query->answer(DnsQuery::Status::server_failure);
  }
}

sys::Task<bool> serve_framed_query(SupervisorLink& supervisor, net::Socket& client) {
  const std::string prefix = co_await client.take(2);
  const size_t size = net::ByteReader(prefix).number(2);
  if (size > kMaxQuery) co_return false;
  const std::string packet = co_await client.take(size);
  const std::string reply = co_await answer_query(supervisor, packet);
  if (reply.empty()) co_return false;
  const std::string framed = net::counted(reply, 2);
  co_return co_await client.write(framed);
}

}  // namespace

// One query at a time, so a flood waits in the socket's buffer and not in the supervisor's.
sys::Task<> serve_dns_datagrams(Context& context, sys::Fd socket) {
  sys::Watch watch(context.loop, socket.get());
  std::array<char, kMaxQuery> packet{};
  for (;;) {
    sys::Ready readable(watch, &sys::Watch::when_readable);
    co_await readable;
    for (int i = 0; i < kQueriesPerTurn; ++i) {
      sockaddr_in sender{};
      socklen_t sender_size = sizeof sender;
      auto* from = reinterpret_cast<sockaddr*>(&sender);
      const ssize_t size =
          recvfrom(socket.get(), packet.data(), packet.size(), MSG_DONTWAIT, from, &sender_size);
      if (size < 0) break;
      const std::string_view query(packet.data(), size);
      const std::string reply = co_await answer_query(context.supervisor, query);
      if (reply.empty()) continue;
      sendto(socket.get(), reply.data(), reply.size(), MSG_DONTWAIT, from, sender_size);
    }
  }
}

sys::Task<> serve_dns_stream(Context& context, net::Socket& client) {
  for (bool open = true; open;) {
    auto query = serve_framed_query(context.supervisor, client);
    co_await sys::run_for(context.loop, net::kGreetingTime, query);
    if (!query.done()) break;
    open = co_await query;
    co_await client.writable();  // Lets the loop turn between queries that came together.
  }
}

}  // namespace jail::proxy
