#include "features/mcp_servers/hosts.h"

#include "features/approvals/operations/grants.h"
#include "features/approvals/operations/saved_grants.h"
#include "features/approvals/running.h"
#include "features/mcp_servers/settings.h"
#include "policy/entries.h"
#include "policy/org/ceiling.h"
#include "sys/format.h"

namespace jail::mcp_servers {

std::string allow_command(const Server& server) {
  return "jail allow --save --server " + server.name;
}

ServerHosts::ServerHosts(const supervisor::RunContext& context, const Server& server,
                         std::function<void(const std::string&)> on_grant)
    : context_(context),
      server_(server),
      on_grant_(std::move(on_grant)),
      allowed_(entry_for(context.plan.settings<McpSettings>().allow, server.name)) {}

bool ServerHosts::is_within_ceiling(const policy::Item& item) const {
  return policy::ceiling_against(context_.plan.policy, item).empty();
}

void ServerHosts::grant(const std::string& hosts, const char* by) {
  const policy::HostPattern pattern = policy::HostPattern::parse(hosts);
  policy::check_grant(context_.plan.policy, item_to_allow(server_, hosts));
  if (const auto host = pattern.exact_host()) {
    const policy::Verdict verdict =
        context_.current_plan->total.network.decide({*host, pattern.port().value_or(443)});
    if (!verdict.allowed() && verdict.origin != nullptr) {
      throw sys::Error(
          sys::format("{} stays blocked, by {}", hosts, verdict.origin->str()),
          "no grant overrides a deny or offline: remove that setting, and start the session again");
    }
  }
  approvals::record_grant(context_, "server_host", server_.name + "=" + hosts, by, "session");
  allowed_.push_back(hosts);
  on_grant_(hosts);
}

sys::Task<bool> ServerHosts::admit(policy::Endpoint target) {
  constexpr size_t kMaxDeclined = 1000;
  const plan::Plan& plan = context_.plan;
  const std::string hosts = policy::entry_to_reach(plan.policy, target);
  if (sys::contains(allowed_, hosts)) co_return true;
  auto* approvals = context_.find<approvals::RunningApprovals>();
  approvals::Questions* user = approvals == nullptr ? nullptr : approvals->questions();
  // An IP address tells the user nothing, and may be their own machine or a cloud metadata service.
  if (user == nullptr || target.host.is_address() || target.host.is_loopback() || silenced_ ||
      declined_.contains(hosts) || !is_within_ceiling(item_to_allow(server_, hosts)))
    co_return false;

  const bool is_seen = user->is_open();
  terminal::Question question{
      sys::format("let the MCP server {} connect to {}?", server_.name, target.str()),
      {"it could send its secrets there, and whatever the agent gives it",
       "the agent itself does not get this host"},
      {"Yes, for this session", "Yes, always for this project", "No",
       "No, and stop asking for this server"}};
  approvals::Topic topic{.kind = "server_host", .always = always, .is_unlisted = true};
  topic.subject = server_.name + "=" + target.str();
  auto asking = user->ask(std::move(question), topic);
  const std::optional<size_t> answer = co_await asking;
  const size_t choice = answer.value_or(no);
  if (is_seen && choice >= no) declined_.insert(hosts);
  if (choice == never || declined_.size() >= kMaxDeclined) silenced_ = true;
  try {
    if (choice < no) grant(hosts, "ask");
    if (choice == always) {
      const policy::Item item =
          policy::option_item(kAllowKey, "your answer", server_.name + "=" + hosts);
      policy::check_grant(plan.policy, item);
      approvals::save_grant(plan.user, plan.paths.project(), item);
    }
  } catch (const sys::Error& error) {
    context_.print_notice(error.what(), {error.fix()});
  }
  co_return sys::contains(allowed_, hosts);
}

void ServerHosts::note(const std::vector<net::Refusal>& refusals) {
  for (const auto& refusal : refusals) refusals_.add(refusal);
}

void ServerHosts::report(supervisor::Outcome& outcome) const {
  constexpr size_t kMaxPrinted = 6;
  size_t printed = 0;
  for (net::Refusal refusal : refusals_.list()) {
    sys::Strings details;
    const auto target = policy::parse_authority(refusal.target, 443);
    if (target && !refusal.option.empty()) {
      const std::string hosts = target->host.is_loopback()
                                    ? sys::format("localhost:{}", target->port)
                                    : policy::entry_to_reach(context_.plan.policy, *target);
      if (is_within_ceiling(item_to_allow(server_, hosts))) {
        details = {sys::format("to allow: {} {}", allow_command(server_), sys::shell_quote(hosts))};
      } else {
        refusal.reason = "it is beyond your organisation's policy";
      }
    }
    const std::string subject =
        sys::format("{} for the MCP server {}", refusal.target, server_.name);
    if (!context_.plan.is_quiet() && ++printed <= kMaxPrinted) {
      terminal::print_notice(terminal::Tone::notice,
                             sys::format("blocked {}: {}", subject, refusal.reason), details);
    }
    outcome.refusals.push_back({refusal.target,
                                sys::format("{} (MCP server {})", refusal.reason, server_.name), "",
                                refusal.count});
  }
}

}  // namespace jail::mcp_servers
