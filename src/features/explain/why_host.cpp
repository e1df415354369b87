// The part of why.h that answers for a network host or a URL. It runs in `jail why` outside a jail,
// and in the supervisor for a question from inside, where the word and the method are untrusted.
#include <algorithm>

#include "features/explain/why.h"
#include "features/pushes/settings.h"
#include "features/sessions/operations/servers.h"
#include "policy/entries.h"
#include "policy/org/report.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::explain {
namespace {

using policy::Endpoint;
using Reason = policy::Verdict::Reason;

/// Without a port, the question is about port 443, unless only other ports are allowed: then it is
/// about the first of those.
Endpoint endpoint_of(const std::string& word, const policy::Network& network) {
  const auto pattern = policy::HostPattern::parse(word);
  const auto host = pattern.exact_host();
  if (!host) throw sys::Error(word + " stands for many hosts", "ask about one of them");
  if (const auto port = pattern.port()) return {*host, *port};
  const auto ports = network.allowed_ports(*host);
  return {*host,
          ports.empty() || std::ranges::count(ports, 443) > 0 ? uint16_t{443} : ports.front()};
}

/// The built-in profiles that allow `target`, apart from the agents' own.
sys::Strings profiles_allowing(const Endpoint& target) {
  sys::Strings names;
  for (const auto& profile : policy::Catalog({}, "").all()) {
    const auto items = profile.items();
    policy::Network network;
    for (const auto& item : items) {
      if (item.key == "network.allow") network.allow.push_back({policy::host_pattern(item.value)});
    }
    if (network.decide(target).allowed() && policy::values_of(items, "command.names").empty())
      names.push_back(profile.name);
  }
  return names;
}

void explain_unlisted(const plan::Plan& plan, const policy::Network& network,
                      const Endpoint& target, Answer& answer) {
  const std::string port = std::to_string(target.port);
  if (target.host.is_localhost()) {
    answer.reason = !plan.backend->can().own_network
                        ? "on loopback, the command reaches only its own servers"
                        : "the jail has a loopback of its own, and this port of your machine's is "
                          "not forwarded to it";
    advise(plan, policy::option_item("network.host_ports", "", port), "--host-port " + port,
           "localhost:" + port, answer);
    if (plan.backend->can().own_network) {
      answer.advice.push_back("the other way, from your machine to a server inside: jail publish " +
                              sessions::publishing(target.port));
    }
    return;
  }
  answer.reason = network.allowed_ports(target.host).empty() ? "no profile allows it"
                                                             : "no profile allows that port";
  const std::string grant = sys::shell_quote(policy::entry_to_reach(plan.policy, target));
  advise(plan, policy::option_item("network.allow", "", target.str()), "--allow " + grant, grant,
         answer);
  if (plan.policy.ceiling) return;
  for (const auto& name : profiles_allowing(target))
    answer.advice.push_back(sys::format("with the hosts that go with it: jail -p {} …", name));
}

void apply_rules(const plan::Plan& plan, const policy::Network& network, const Endpoint& target,
                 const std::optional<policy::Request>& request, Answer& answer) {
  if (const auto* rule = request ? network.rule_for(target, *request) : nullptr) {
    answer.reason = "a rule for its host admits this request";
    answer.rule = plan.user.show(rule->str());
    return;
  }
  for (const auto& [rule, origin] : network.rules) {
    if (!rule.covers(target)) continue;
    answer.advice.push_back(
        sys::format("{}: {} ({})", rule.is_orgs ? "your organisation's policy takes" : "it takes",
                    rule.str(), plan.user.show(origin.str())));
    if (!answer.allowed) answer.rule = plan.user.show(origin.str());
  }
}

/// A read passes. So may git's own calls and GraphQL, which the proxy judges by their bodies.
bool may_pass(const pushes::RuleSet& set, const Endpoint& target, const policy::Request& request) {
  const auto path_has = [&](const char* part) {
    return request.path.find(part) != std::string::npos;
  };
  return sys::contains({"GET", "HEAD", "OPTIONS"}, request.methods.front()) ||
         std::ranges::any_of(set.writes, [&](auto& one) { return one.matches(target, request); }) ||
         (request.methods.front() == "POST" &&
          std::ranges::any_of(
              std::array{"/git-receive-pack", "/git-upload-pack", ".git/info/lfs/", "/graphql"},
              path_has));
}

void apply_push_rules(const plan::Plan& plan, const Endpoint& target,
                      const std::optional<policy::Request>& request, Answer& answer) {
  for (const pushes::RuleSet& set : pushes::rule_sets(plan.policy)) {
    if (!set.hosts.covers(target)) continue;
    const std::string origin = plan.user.show(set.origin);
    const bool is_ssh = target.port == 22;
    if (answer.allowed && (is_ssh || (request && !may_pass(set, target, *request)))) {
      answer.allowed = false;
      answer.reason = is_ssh ? "its host has rules for pushes, which need HTTPS"
                             : "its host has rules for pushes, and this could change a ref";
      answer.rule = origin;
    }
    sys::Strings allowed;
    for (const auto& rule : set.rules) allowed.push_back(rule.str());
    answer.advice.push_back(
        sys::format("pushes are limited to: {} ({})", sys::join(allowed, "; "), origin));
    const std::string rest = "ssh is refused, and so is any other request that could change a ref";
    if (!sys::contains(answer.advice, rest)) answer.advice.push_back(rest);
  }
}

}  // namespace

Answer why_host(const plan::Plan& plan, const std::string& word, const std::string& method,
                const std::function<std::optional<Answer>(uint16_t port)>& find_server) {
  const policy::Network& network = plan.total.network;
  const size_t scheme = word.find("://");
  const bool is_web =
      sys::contains({"http", "https", "ws", "wss"}, sys::lower(word.substr(0, scheme)));
  const bool is_url = scheme != std::string::npos && is_web;
  const Endpoint target = is_url ? policy::parse_url_endpoint(word) : endpoint_of(word, network);
  if (auto server = target.host.is_localhost() ? find_server(target.port) : std::nullopt) {
    server->subject = target.str();
    return *server;
  }
  const policy::Verdict verdict = network.decide(target);
  Answer answer{.subject = target.str(), .allowed = verdict.allowed(), .reason = "it is listed"};
  if (verdict.origin != nullptr) answer.rule = plan.user.show(verdict.origin->str());
  if (verdict.reason == Reason::unlisted) explain_unlisted(plan, network, target, answer);
  if (verdict.reason == Reason::offline || verdict.reason == Reason::denied) {
    answer.reason = verdict.reason == Reason::offline ? "the network is off" : "it is denied";
    answer.advice.emplace_back(
        "no grant overrides that: remove the setting from the profile or the command line");
  }
  if (!answer.allowed) return answer;
  if (const auto* report = policy::Report::of(plan.policy)) {
    for (const auto& objection : report->against(plan.total, target)) {
      answer.advice.push_back(sys::format("a policy in report mode would refuse it, under {} ({})",
                                          objection.key, objection.rule.str()));
    }
  }
  if (network.is_checked(target)) {
    std::optional<policy::Request> request;
    if (is_url) {
      const size_t end = std::min(word.find_first_of("?#", scheme), word.size());
      const size_t start = word.find('/', scheme + 3);
      const std::string path = start < end ? word.substr(start, end - start) : "/";
      request = policy::Request::parse(method, path);
      answer.subject = sys::format("{} {}{}", method, target.str(), path);
      answer.allowed = request && network.admits(target, *request);
      if (!answer.allowed) answer.reason = "no rule for its host admits this request";
    }
    if (network.has_rules(target)) apply_rules(plan, network, target, request, answer);
    apply_push_rules(plan, target, request, answer);
  }
  if (answer.allowed && !network.may_be_private(target))
    answer.advice.emplace_back(
        "if it resolves to a private address, it also needs network.allow_private");
  return answer;
}

}  // namespace jail::explain
