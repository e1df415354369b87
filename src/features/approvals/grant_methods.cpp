#include "features/approvals/grants.h"
#include "policy/entries.h"
#include "policy/keys.h"
#include "policy/org/ceiling.h"
#include "supervisor/session/call.h"
#include "sys/format.h"

namespace jail::approvals {
namespace {

void publish(supervisor::Call& call) {
  policy::Policy& policy = call.session.plan.policy;
  const int64_t inner = call.number("port", 1, UINT16_MAX);
  const int64_t outer = call.number("host_port", 1, UINT16_MAX, inner);
  const policy::Item item =
      policy::option_item("network.publish", "jail publish", sys::format("{}:{}", outer, inner));
  const policy::PublishedPort port = policy::published_port(item.value);
  policy::check_grant(policy, item);
  call.session.context.egress.publish(port);
  call.session.record_grant("publish", item.value.text, "publish", "session");
  std::erase_if(policy.network.publish,
                [&](const auto& known) { return known.value.host_port == port.host_port; });
  policy::apply(item, policy);
}

void unpublish(supervisor::Call& call) {
  const auto port = static_cast<uint16_t>(call.number("host_port", 1, UINT16_MAX));
  if (std::erase_if(call.session.plan.policy.network.publish,
                    [&](const auto& known) { return known.value.host_port == port; }) == 0) {
    throw sys::Error(sys::format("the host's port {} does not lead to this session", port),
                     "see: jail sessions");
  }
  call.session.context.egress.unpublish(port);
}

void allow(supervisor::Call& call) {
  if (call.params.size() != 1)
    throw supervisor::RpcError(supervisor::RpcError::wrong_parameters,
                               "give one of host, read and write");
  if (call.params.contains("host")) return grant_hosts(call.session, call.text("host"), "allow");
  const bool writable = call.params.contains("write");
  grant_path(call.session, call.text(writable ? "write" : "read"), writable);
}

constexpr supervisor::Method kMethods[] = {
    {"allow", "host read write", allow},
    {"publish", "port host_port", publish},
    {"unpublish", "host_port", unpublish},
};

}  // namespace

std::span<const supervisor::Method> grant_methods() { return kMethods; }

}  // namespace jail::approvals
