#include "net/egress.h"

#include <linux/netlink.h>

#include <cstdlib>

#include "net/fake_ips.h"
#include "net/ports.h"
#include "sys/format.h"

namespace jail::net {
namespace {

Loopback raised_loopback(const SocketSource& inside) {
  Loopback loopback(inside ? inside(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE) : sys::Fd());
  loopback.bring_up();
  return loopback;
}

/// Refuses to publish on a port that credentials are sent to. On loopback, no certificate tells the
/// user's gateway from a server in the jail.
void check_not_trusted(const Context& context, uint16_t host_port) {
  if (!context.proxy.has_secrets_for({Address::loopback4().host(), host_port})) return;
  throw sys::Error(
      sys::format("cannot publish on port {} of your machine: a credential is sent there",
                  host_port),
      "choose another port: HOSTPORT:PORT");
}

sys::Fd bind_name_server(const SocketSource& inside) {
  sys::Fd socket = inside(AF_INET, SOCK_DGRAM, 0);
  const SocketAddress local(Address::loopback4(), policy::kResolverPort);
  sys::check(bind(socket.get(), local.get(), local.size()), "open the jail's resolver");
  return socket;
}

}  // namespace

struct Egress::State {
  State(sys::Loop& loop, const policy::Network& rules, SocketSource inside)
      : context(loop, rules, std::move(inside), CompanyProxies::read(secure_getenv)),
        loopback(raised_loopback(context.inside)) {}

  /// Has the proxy serve a TCP port of the jail's loopback.
  void serve_in_proxy(protocol::Role role, uint16_t port) {
    if (context.inside) {
      context.proxy.process().share(role, listen_on(context.inside, Address::loopback4(), port));
    } else {
      const auto service = std::bind_front(&ProxyMonitor::pass_client, &context.proxy, role);
      virtual_ports.push_back(context.serve_inside(Address::loopback4(), port, service));
    }
  }

  /// The reverse of the check in Egress::publish().
  void check_not_published(const policy::HostPattern& hosts) const {
    const auto host = hosts.exact_host();
    if (!host || !host->is_loopback()) return;
    for (const uint16_t port : {hosts.port().value_or(80), hosts.port().value_or(443)}) {
      if (!ports.is_published(port)) continue;
      throw sys::Error(
          sys::format("port {} is published, so it cannot also lead from the jail to your machine",
                      port),
          "`jail sessions` lists it; close it first with: jail publish --remove HOSTPORT");
    }
  }

  void add_host_port(const policy::Sourced<uint16_t>& port) {
    auto& listed = context.gate.rules().host_ports;
    listed.push_back(port);
    try {
      if (!fake_ips.holds_loopback_port(port.value)) ports.open_host_port(port.value);
    } catch (const sys::Error& error) {
      listed.pop_back();
      if (error.code() != EADDRINUSE) throw;
      throw sys::Error(
          sys::format("a server in the jail has port {}, so it cannot lead to your machine's",
                      port.value),
          sys::format("to reach that server from your machine: jail publish {}", port.value));
    }
  }

  Context context;
  Loopback loopback;
  FakeIps fake_ips{context};
  Ports ports{context};
  std::vector<Opening> virtual_ports;
};

Egress::Egress(sys::Loop& loop, const policy::Network& rules, SocketSource inside)
    : state_(std::make_unique<State>(loop, rules, std::move(inside))) {
  Context& context = state_->context;
  context.proxy.answer_lookups_with(std::bind_front(&FakeIps::look_up, &state_->fake_ips));
  state_->serve_in_proxy(protocol::Role::dns_stream, policy::kResolverPort);
  if (context.inside) {
    context.proxy.process().share(protocol::Role::dns_datagrams, bind_name_server(context.inside));
  }
  state_->serve_in_proxy(protocol::Role::proxy, policy::kProxyPort);
  for (const auto& port : rules.host_ports) state_->ports.open_host_port(port.value);
  FakeIps::start(state_->loopback);
  state_->fake_ips.follow_rules(state_->loopback);
  for (const auto& port : rules.publish) publish(port.value);
}

Egress::~Egress() = default;

void Egress::notify_with(ProxyProcess::Notifier notifier) {
  state_->context.proxy.process().notify_with(std::move(notifier));
}

void Egress::inspect_tls_with(TlsAuthority authority, TrustedRoots roots) {
  state_->context.proxy.inspect_tls_with(std::move(authority), std::move(roots));
}

Opening Egress::add_service(const std::string& feature, ProxyService& service) {
  ProxyMonitor& monitor = state_->context.proxy;
  monitor.add_service(feature, service);
  Opening added(&monitor, [feature](ProxyMonitor* owner) { owner->remove_service(feature); });
  for (const auto& port : rules().publish) check_not_trusted(state_->context, port.value.host_port);
  return added;
}

Opening Egress::serve_feature(const std::string& feature, sys::Fd listener) {
  Context& context = state_->context;
  return context.serve(std::move(listener), std::bind_front(&ProxyMonitor::pass_feature_client,
                                                            &context.proxy, feature));
}

Observer* Egress::observer() const { return state_->context.gate.observer(); }

void Egress::observe(Observer* observer) { state_->context.gate.observe(observer); }

void Egress::ask_with(Gate::Asker asker) { state_->context.gate.ask_with(std::move(asker)); }

void Egress::approve_with(ProxyMonitor::Approver approver) {
  state_->context.proxy.approve_with(std::move(approver));
}

void Egress::allow(policy::Sourced<policy::HostPattern> hosts) {
  state_->check_not_published(hosts.value);
  if (const auto port = host_port_in(hosts.value))
    return state_->add_host_port({*port, std::move(hosts.origin)});
  state_->context.gate.rules().allow.push_back(std::move(hosts));
  state_->fake_ips.follow_rules(state_->loopback);
}

const policy::Network& Egress::rules() const { return state_->context.gate.rules(); }

void Egress::serve_proxy(sys::Fd listener) {
  state_->context.proxy.process().share(protocol::Role::proxy, std::move(listener));
}

void Egress::publish(policy::PublishedPort port) {
  // Publishing such a port would give the jail's network access to other users of the machine, or
  // forward in a loop.
  const uint16_t inner = port.jail_port;
  if (inner == policy::kProxyPort || inner == policy::kResolverPort ||
      state_->ports.is_host_port(inner) || state_->fake_ips.holds_loopback_port(inner)) {
    throw sys::Error(sys::format("cannot publish port {}: jail uses it inside, for a --host-port, "
                                 "an allowed host or its proxy",
                                 inner),
                     "run the server on another port");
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

std::vector<Refusal> Egress::refusals() const {
  // The proxy reports a refusal before it tells the client, but the loop may not have read that
  // yet.
  state_->context.proxy.process().catch_up();
  return state_->context.gate.refusals().list();
}

}  // namespace jail::net
