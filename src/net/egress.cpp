#include "net/egress.h"

#include <linux/netlink.h>

#include <cstdlib>

#include "features/credentials/proxy/broker.h"
#include "net/ports.h"
#include "proxy/dns/resolver.h"
#include "proxy/proxy_client.h"
#include "sys/format.h"

namespace jail::net {
namespace {

Loopback raised_loopback(const SocketSource& inside) {
  Loopback loopback(inside ? inside(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE) : sys::Fd());
  loopback.bring_up();
  return loopback;
}

/// On loopback no certificate tells the user's gateway from a server in the jail.
void check_not_trusted(const Context& context, uint16_t host_port) {
  if (!context.broker || !context.broker->has_secrets({Address::loopback4().host(), host_port}))
    return;
  throw sys::Error(
      sys::format("cannot publish on the host's port {}: a credential is sent there", host_port),
      "choose another host port");
}

}  // namespace

struct Egress::State {
  State(sys::Loop& loop, const policy::Network& rules, SocketSource inside)
      : context(loop, rules, std::move(inside), CompanyProxies::read(secure_getenv)),
        loopback(raised_loopback(context.inside)),
        resolver(context, fake_ips) {}

  Context context;
  Loopback loopback;
  FakeIps fake_ips{context};
  proxy::Resolver resolver;
  Ports ports{context};
  std::vector<Opening> proxies;
};

Egress::Egress(sys::Loop& loop, const policy::Network& rules, SocketSource inside)
    : state_(std::make_unique<State>(loop, rules, std::move(inside))) {
  Context& context = state_->context;
  state_->proxies.push_back(
      context.serve_inside(Address::loopback4(), policy::kProxyPort,
                           std::bind_front(proxy::serve_proxy_client, std::ref(context))));
  for (const auto& port : rules.host_ports) state_->ports.open_host_port(port.value);
  FakeIps::start(state_->loopback);
  state_->fake_ips.follow_rules(state_->loopback);
  for (const auto& port : rules.publish) publish(port.value);
}

Egress::~Egress() = default;

void Egress::use_broker(std::shared_ptr<credentials::RequestBroker> broker) {
  state_->context.broker = std::move(broker);
  for (const auto& port : rules().publish) check_not_trusted(state_->context, port.value.host_port);
}

void Egress::observe(Observer* observer) { state_->context.gate.observe(observer); }

void Egress::ask_with(Gate::Asker asker) { state_->context.gate.ask_with(std::move(asker)); }

void Egress::allow(policy::Sourced<policy::HostPattern> hosts) {
  state_->context.gate.rules().allow.push_back(std::move(hosts));
  state_->fake_ips.follow_rules(state_->loopback);
}

const policy::Network& Egress::rules() const { return state_->context.gate.rules(); }

void Egress::serve_proxy(sys::Fd listener) {
  Context& context = state_->context;
  state_->proxies.push_back(context.serve(std::move(listener), [&context](Socket& client) {
    return proxy::serve_proxy_client(context, client);
  }));
}

void Egress::publish(policy::PublishedPort port) {
  // That would lend the jail's way out to the host's other users, or forward in a circle.
  const uint16_t inner = port.jail_port;
  if (inner == policy::kProxyPort || inner == policy::kResolverPort ||
      state_->ports.is_host_port(inner) || state_->fake_ips.holds_loopback_port(inner)) {
    throw sys::Error(
        sys::format("cannot publish port {}: inside the jail, that port leads out", inner),
        "run the server on a port that is neither a host port nor jail's own");
  }
  check_not_trusted(state_->context, port.host_port);
  state_->ports.publish(port);
}

void Egress::unpublish(uint16_t host_port) { state_->ports.unpublish(host_port); }

const VirtualListeners& Egress::virtual_listeners() const {
  return state_->context.virtual_listeners;
}

void Egress::add_fake_ip(const policy::Host& name, const Address& address) {
  state_->fake_ips.add_known(name, address);
}

void Egress::note_refusal(const policy::Endpoint& target) {
  state_->context.gate.refuse_unserved(target);
}

std::vector<Refusal> Egress::refusals() const { return state_->context.gate.refusals().list(); }

}  // namespace jail::net
