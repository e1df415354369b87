#include "features/approvals/grant_methods.h"

#include "features/approvals/operations/grants.h"

namespace jail::approvals {
namespace {

void publish(supervisor::Call& call) {
  const int64_t inner = call.number("port", 1, UINT16_MAX);
  const int64_t outer = call.number("host_port", 1, UINT16_MAX, inner);
  publish_port(call.session.context, {static_cast<uint16_t>(outer), static_cast<uint16_t>(inner)});
}

void unpublish(supervisor::Call& call) {
  unpublish_port(call.session.context,
                 static_cast<uint16_t>(call.number("host_port", 1, UINT16_MAX)));
}

void allow(supervisor::Call& call) {
  if (call.params.size() != 1)
    throw supervisor::RpcError(supervisor::RpcError::wrong_parameters,
                               "give one of host, read, write and key");
  const supervisor::RunContext& context = call.session.context;
  if (call.params.contains("host")) return grant_hosts(context, call.text("host"), "allow");
  if (call.params.contains("key")) return grant_key(context, call.text("key"));
  const bool writable = call.params.contains("write");
  grant_path(context, call.text(writable ? "write" : "read"), writable);
}

constexpr supervisor::Method kMethods[] = {
    {"allow", "host read write key", allow},
    {"publish", "port host_port", publish},
    {"unpublish", "host_port", unpublish},
};

}  // namespace

std::span<const supervisor::Method> methods() { return kMethods; }

}  // namespace jail::approvals
