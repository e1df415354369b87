#include "proxy/dns/resolver.h"

#include <array>

#include "net/bounds.h"
#include "net/bytes.h"
#include "proxy/dns/message.h"

namespace jail::proxy {
namespace {

using Status = DnsQuery::Status;
using Type = DnsQuery::Type;

constexpr size_t kMaxQuery = 1500;
constexpr int kQueriesPerTurn = 32;

}  // namespace

Resolver::Resolver(net::Context& context, net::FakeIps& fake_ips)
    : context_(context),
      fake_ips_(fake_ips),
      streams_(context.serve_inside(net::Address::loopback4(), policy::kResolverPort,
                                    [this](net::Socket& client) { return serve_stream(client); })) {
  if (!context.inside) return;
  datagrams_ = context.inside(AF_INET, SOCK_DGRAM, 0);
  const net::SocketAddress local(net::Address::loopback4(), policy::kResolverPort);
  sys::check(bind(datagrams_.get(), local.get(), local.size()), "open the jail's resolver");
  watch_.emplace(context.loop, datagrams_.get()).when_readable([this] { serve_datagrams(); });
}

std::string Resolver::answer(std::string_view packet) {
  const auto query = DnsQuery::parse(packet);
  if (!query) return {};
  // Programs look addresses up in reverse by themselves; that is no attempt to get out.
  if (query->type() == Type::ptr || query->name().empty()) {
    return query->answer(Status::no_such_name);
  }
  // One lookup by a program is one query for each family.
  const size_t count = query->type() == Type::aaaa ? 0 : 1;
  const auto name = policy::Host::parse(query->name());
  if (!name || name->is_address()) {
    context_.gate.refusals().add(
        {sys::printable(query->name()), "it is not a host name", "", count});
    return query->answer(Status::no_such_name);
  }
  if (name->is_loopback() || name->text().ends_with(".localhost")) {
    return query->answer(Status::ok, net::Address::loopback4());
  }

  const auto ports = context_.gate.check_lookup(*name, count);
  if (ports.empty()) return query->answer(Status::no_such_name);
  if (query->type() != Type::a) return query->answer(Status::ok);
  const auto address = fake_ips_.address_for(*name, ports);
  return query->answer(address ? Status::ok : Status::server_failure, address);
}

void Resolver::serve_datagrams() {
  for (int i = 0; i < kQueriesPerTurn; ++i) {
    std::array<char, kMaxQuery> packet{};
    sockaddr_in sender{};
    socklen_t sender_size = sizeof sender;
    auto* from = reinterpret_cast<sockaddr*>(&sender);
    const ssize_t size =
        recvfrom(datagrams_.get(), packet.data(), packet.size(), MSG_DONTWAIT, from, &sender_size);
    if (size < 0) break;
    const std::string reply = answer({packet.data(), static_cast<size_t>(size)});
    if (reply.empty()) continue;
    sendto(datagrams_.get(), reply.data(), reply.size(), MSG_DONTWAIT, from, sender_size);
  }
  watch_->when_readable([this] { serve_datagrams(); });
}

sys::Task<> Resolver::serve_stream(net::Socket& client) {
  for (bool open = true; open;) {
    auto query = serve_one(client);
    co_await sys::run_for(context_.loop, net::kGreetingTime, query);
    if (!query.done()) break;
    open = co_await query;
    co_await client.writable();  // Lets the loop turn between queries that came together.
  }
}

sys::Task<bool> Resolver::serve_one(net::Socket& client) {
  const std::string prefix = co_await client.take(2);
  const size_t size = net::ByteReader(prefix).number(2);
  if (size > kMaxQuery) co_return false;
  const std::string packet = co_await client.take(size);
  const std::string reply = answer(packet);
  if (reply.empty()) co_return false;
  const std::string framed = net::counted(reply, 2);
  co_return co_await client.write(framed);
}

}  // namespace jail::proxy
