#include "features/approvals/operations/grants.h"

#include <algorithm>

#include "features/audit/log.h"
#include "features/credentials/key_ring.h"
#include "host/state.h"
#include "host/write_times.h"
#include "net/ports.h"
#include "plan/live_grant.h"
#include "policy/entries.h"
#include "policy/org/ceiling.h"
#include "sys/format.h"

namespace jail::approvals {

void grant_hosts(const supervisor::RunContext& context, const std::string& pattern,
                 const char* by) {
  const policy::Item item = policy::option_item(
      "network.allow", std::string_view(by) == "ask" ? "your answer" : "jail allow", pattern);
  const policy::HostPattern hosts = policy::host_pattern(item.value);
  plan::Widened widened = plan::with_grant(*context.current_plan, net::as_host_port(item));
  const policy::Network& network = widened.plan->total.network;
  const policy::Origin* against = network.offline.value ? &network.offline.origin : nullptr;
  if (const auto host = hosts.exact_host()) {
    const policy::Verdict verdict = network.decide({*host, hosts.port().value_or(443)});
    if (!verdict.allowed()) against = verdict.origin;
  }
  if (against != nullptr) {
    throw sys::Error(
        sys::format("{} stays blocked, by {}", pattern, against->str()),
        "no grant overrides a deny or offline: remove that setting, and start the session again");
  }
  record_grant(context, "host", hosts.str(), by, "session");
  context.egress.allow({hosts, item.value.origin});
  context.current_plan = std::move(widened.plan);
}

void grant_key(const supervisor::RunContext& context, const std::string& fingerprint) {
  const policy::Item item =
      policy::option_item(credentials::kAcceptKeys, "jail allow", fingerprint);
  const std::string key = credentials::parse_fingerprint(item.value);
  if (const std::string line = policy::claim(context.plan.policy, item); !line.empty())
    throw sys::Error(sys::format("that is beyond your organisation's policy ({})", line),
                     "do without it, or ask the policy's owner");
  record_grant(context, "key", key, "allow", "session");
  if (auto* broker = context.find<credentials::RunningCredentials>())
    broker->key_ring().accept_key(key);
}

void grant_path(const supervisor::RunContext& context, const std::string& path, bool writable) {
  if (!path.starts_with('/') || path.find('\0') != std::string::npos)
    throw sys::Error("the path must be absolute");
  const char* kind = writable ? "write" : "read";
  plan::Widened widened =
      plan::with_grant(*context.current_plan,
                       policy::option_item(sys::format("filesystem.{}", kind), "jail allow", path));
  if (!widened.mount) return;
  record_grant(context, kind, widened.mount->target, "allow", "session");
  if (writable) {
    host::record_write_grant(context.plan.user, widened.mount->source);
    host::WriteTimes::of_this_run().begin(widened.mount->source);
    host::WriteTimes::of_this_run().await_tick();
    context.calls.add_folder(widened.mount->target);
  }
  context.jail.add_mount(*widened.mount, widened.hidden);
  context.current_plan = std::move(widened.plan);
  context.host_watch.granted();
}

void publish_port(const supervisor::RunContext& context, policy::PublishedPort port) {
  const std::string ports = sys::format("{}:{}", port.host_port, port.jail_port);
  plan::Widened widened = plan::with_grant(
      *context.current_plan, policy::option_item("network.publish", "jail publish", ports));
  context.egress.publish(port);
  record_grant(context, "publish", ports, "publish", "session");
  context.current_plan = std::move(widened.plan);
}

void unpublish_port(const supervisor::RunContext& context, uint16_t host_port) {
  const auto is_it = [&](const auto& known) { return known.value.host_port == host_port; };
  if (std::ranges::none_of(context.current_plan->total.network.publish, is_it)) {
    throw sys::Error(
        sys::format("port {} of your machine is not published by this session", host_port),
        "see: jail sessions");
  }
  context.current_plan = plan::without_published(*context.current_plan, host_port);
  context.egress.unpublish(host_port);
}

void record_grant(const supervisor::RunContext& context, const char* kind,
                  const std::string& subject, const char* by, const char* scope) {
  audit::record(context, audit::Event("grant")
                             .text("kind", kind)
                             .text("subject", subject)
                             .text("by", by)
                             .text("scope", scope));
}

}  // namespace jail::approvals
