#include "supervisor/notices.h"

#include <algorithm>

#include "policy/org/ceiling.h"
#include "sandbox/landlock.h"
#include "supervisor/socket_warning.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::supervisor {
namespace {

using terminal::Tone;

constexpr size_t kMaxListed = 12;

void describe(const plan::Plan& plan) {
  const plan::Facts& facts = plan.facts;
  sys::Strings hosts;
  for (const auto& host : plan.total.network.allow) hosts.push_back(host.value.str());
  terminal::print_notice(
      Tone::notice, sys::format("session {}", plan.session),
      {"profiles: " + sys::join(plan.policy.profiles, ", "),
       "project: " + (plan.project ? plan.user.show(plan.paths.project()) : "none"),
       "home: " + (facts.home_store.empty() ? "ephemeral" : plan.user.show(facts.home_store)),
       "hosts: " +
           (plan.total.network.offline.value || hosts.empty() ? "none" : sys::join(hosts, ", ")),
       sys::format("Landlock ABI: {}", sandbox::landlock_abi())});
}

void report_left_out(const plan::SetUp& set_up) {
  sys::Strings lines;
  for (const auto& [item, unused] : set_up) {
    std::string line = item.kind + " " + item.describe();
    if (item.is_left_out() && !sys::contains(lines, line)) lines.push_back(std::move(line));
  }
  if (lines.empty()) return;
  if (const size_t count = lines.size(); count > kMaxListed) {
    lines.resize(kMaxListed);
    lines.push_back(sys::format("and {} more, which `jail explain` lists", count - kMaxListed));
  }
  terminal::print_notice(Tone::notice, "left out of your set-up:", lines);
}

std::string line_for(const net::Refusal& refusal) {
  const std::string times = refusal.count > 1 ? sys::format(" ({} times)", refusal.count) : "";
  return sys::format("{}{}: {}", refusal.target, times, refusal.reason);
}

}  // namespace

void announce(const plan::Plan& plan) {
  plan.backend->announce(plan);
  if (!plan.is_quiet() && !plan.request.side_jail) report_left_out(plan.total.set_up);
  if (plan.request.verbosity == plan::Verbosity::quiet) return;
  if (!plan.project) {
    terminal::print_notice(
        Tone::notice,
        "this folder is too wide to be a project, so the command starts in its private home",
        {"change to a project's folder, or name one with -C"});
  }
  if (const auto& ignored = plan.policy.ignored; !ignored.empty()) {
    terminal::print_notice(
        Tone::notice,
        sys::format("this project's .jail.toml is not trusted, so what it grants is ignored: {}{}",
                    terminal::first_bytes(ignored.front().value, 100),
                    ignored.size() > 1 ? sys::format(" and {} more", ignored.size() - 1) : ""),
        {"review and accept it with: jail trust"});
  }
  for (const auto& grant : plan.facts.grants) {
    const std::string warning = grant.access == host::Access::socket ? socket_warning(grant) : "";
    if (!warning.empty()) terminal::print_notice(Tone::notice, warning);
  }
  if (plan.request.verbosity == plan::Verbosity::verbose) describe(plan);
}

std::vector<net::Refusal> within_ceiling(const plan::Plan& plan,
                                         std::vector<net::Refusal> refusals) {
  for (auto& refusal : refusals) {
    const auto target = policy::parse_authority(refusal.target, 443);
    if (target && refusal.option.starts_with("--allow "))
      refusal.option = "--allow " + sys::shell_quote(policy::entry_to_reach(plan.policy, *target));
  }
  return refusals;
}

std::optional<policy::Item> grant_to_lift(const net::Refusal& refusal) {
  std::string option = refusal.option;
  std::erase(option, '\'');
  const sys::Strings words = sys::split(option, ' ');
  if (words.size() != 2) return {};
  return words[0] == "--allow" ? policy::option_item("network.allow", words[0], words[1])
                               : policy::option_item("network.host_ports", words[0], words[1],
                                                     policy::Value::Type::number);
}

void report_refusals(const plan::Plan& plan, std::vector<net::Refusal> refusals) {
  if (refusals.empty()) return;
  sys::Strings lines;
  sys::Strings options;
  for (size_t i = 0; i < std::min(refusals.size(), kMaxListed); ++i) {
    const auto grant = grant_to_lift(refusals[i]);
    if (const std::string line = grant ? policy::ceiling_against(plan.policy, *grant) : "";
        !line.empty()) {
      refusals[i].reason = sys::format("it is beyond your organisation's policy ({})", line);
      refusals[i].option.clear();
    }
    lines.push_back(line_for(refusals[i]));
    const std::string& option = refusals[i].option;
    if (!option.empty() && !sys::contains(options, option)) options.push_back(option);
  }
  if (refusals.size() > kMaxListed)
    lines.push_back(sys::format("and {} more", refusals.size() - kMaxListed));
  const std::string headline = refusals.size() == 1
                                   ? "blocked " + lines.front()
                                   : sys::format("blocked {} hosts", refusals.size());
  if (refusals.size() == 1) lines.clear();
  if (!options.empty())
    lines.push_back(sys::format("to allow: jail {} …", sys::join(options, " ")));
  // A lookup tells no port, and programs that bypass the proxy seldom speak HTTP.
  const auto lookup = std::ranges::find_if(refusals, [&](const net::Refusal& refusal) {
    return refusal.target.find(':') == std::string::npos &&
           refusal.option.starts_with("--allow ") && sys::contains(options, refusal.option);
  });
  if (lookup != refusals.end()) {
    lines.push_back("that opens ports 80 and 443; name any other, as for ssh: --allow " +
                    sys::shell_quote(lookup->target + ":22"));
  }
  terminal::print_notice(Tone::notice, headline, lines);
}

void report_clipboard(size_t dropped) {
  if (dropped == 0) return;
  terminal::print_notice(
      Tone::notice,
      sys::format("dropped {} clipboard request{} (OSC 52)", dropped, dropped == 1 ? "" : "s"),
      {"to let the command use the clipboard: jail --clipboard …"});
}

}  // namespace jail::supervisor
