#include "features/pushes/settings.h"

#include <algorithm>
#include <map>

#include "features/ssh/settings.h"
#include "policy/entries.h"
#include "policy/members.h"
#include "sys/append.h"
#include "sys/format.h"

namespace jail::pushes {
namespace {

namespace types = policy::types;
using In = const policy::Value&;

constexpr std::string_view kApproveWords[] = {"ask", "always"};
constexpr policy::ValueType kApproveType{.choices = kApproveWords};
constexpr const policy::ValueType* kPatterns = &types::kNonEmptyListOf<types::kPattern>;
constexpr const policy::ValueType* kHosts = &types::kNonEmptyListOf<types::kHost>;

constexpr policy::Member kPushMembers[] = {
    {.name = "host",
     .type = &types::kHost,
     .required = true,
     .description = "The git server. The rule covers all the hosts of its `git.forge`."},
    {.name = "repositories",
     .type = kPatterns,
     .description = "Patterns for repositories, such as \"acme/*\", whatever their case and "
                    "without \".git\". By default, all match."},
    {.name = "refs",
     .type = kPatterns,
     .description = "Patterns for the full names of refs. By default, all match. In a pattern, * "
                    "matches within one segment, and ** matches any number of segments."},
    {.name = "except",
     .type = kPatterns,
     .description = "Patterns for refs that do not match, even if `refs` covers them."},
    {.name = "force",
     .type = &types::kBoolean,
     .description = "If true, an update need not be a fast-forward, and a tag may be moved."},
    {.name = "delete", .type = &types::kBoolean, .description = "If true, refs may be deleted."},
    {.name = "options",
     .type = kPatterns,
     .description = "Patterns for the push options (git push -o) that may be sent. By default none "
                    "may, as an option can make a server merge."},
    {.name = "approve",
     .type = &kApproveType,
     .description = "With \"ask\", a push to these refs waits for your answer, even if another "
                    "rule allows it. The default is \"always\"."},
};
constexpr policy::ValueType kPushType{.members = kPushMembers};

constexpr policy::Member kWriteMembers[] = {
    {.name = "host", .type = &types::kHost, .required = true, .description = "The API's host."},
    {.name = "paths",
     .type = kPatterns,
     .required = true,
     .description = "Patterns for URL paths, written as in `network.rule`."},
    {.name = "except", .type = kPatterns, .description = "Patterns for paths that are left out."},
};
constexpr policy::ValueType kWriteType{.members = kWriteMembers};

constexpr policy::Member kForgeMembers[] = {
    {.name = "hosts",
     .type = kHosts,
     .required = true,
     .description = "The hosts that serve its repositories, over HTTPS or ssh."},
    {.name = "api_hosts", .type = kHosts, .description = "Its other hosts that can change a ref."},
    {.name = "writes",
     .type = &types::kNonEmptyListOf<kWriteType>,
     .description = "The URLs at which no method changes a ref. Other writes are refused."},
    {.name = "mutations",
     .type = &types::kNonEmptyListOf<types::kName>,
     .description = "The GraphQL mutations that change no ref. The others are refused."},
};
constexpr policy::ValueType kForgeType{.members = kForgeMembers};

std::string segments_pattern(In value) {
  const sys::Strings parts = sys::split(value.string(), '/');
  const auto is_odd = [](const std::string& part) {
    return part != "**" && part.find("**") != std::string::npos;
  };
  if (parts.empty() || std::ranges::any_of(parts, is_odd)) {
    value.origin.fail(sys::format("\"{}\" is not a pattern", value.string()),
                      "give ** a segment of its own, as in agent/**");
  }
  return value.string();
}

std::string ref_pattern(In value) {
  if (!value.string().starts_with("refs/")) {
    value.origin.fail(sys::format("\"{}\" is not the full name of a ref", value.string()),
                      sys::format("for a branch, write: \"refs/heads/{}\"", value.string()));
  }
  return segments_pattern(value);
}

std::string repository_pattern(In value) {
  std::string pattern = sys::lower(segments_pattern(value));
  if (pattern.ends_with(".git")) pattern.resize(pattern.size() - 4);
  return pattern;
}

void add_rule(In value, policy::Policy& policy) {
  expect_members(value, kPushMembers);
  const policy::HostPattern pattern = policy::host_pattern(value.require("host"));
  const auto host = pattern.exact_host();
  if (!host) {
    value.require("host").origin.fail("a rule for pushes is for one server",
                                      "name it, and list its other hosts in a [[git.forge]]");
  }
  const policy::Value* approve = value.find("approve");
  PushRule rule{.repositories = member_entries(value, "repositories", repository_pattern)};
  rule.refs = member_entries(value, "refs", ref_pattern);
  rule.except = member_entries(value, "except", ref_pattern);
  rule.options = member_entries(value, "options", policy::text);
  rule.force = member_flag(value, "force");
  rule.deletes = member_flag(value, "delete");
  rule.asks = approve != nullptr && choice(*approve, kApproveWords) == 0;
  // The project's file is merged twice if a run may have edited it, and the edit must not widen the
  // earlier text's rules. A profile is listed after its items, so the count tells the two apart.
  const std::string layer =
      sys::format("{} (layer {})", value.origin.source, policy.profiles.size());
  Pushes& pushes = policy.sections.edit<Pushes>();
  const HostRule entry{{*host, pattern.port().value_or(0)}, std::move(rule), layer};
  pushes.rules.push_back({entry, value.origin});
  pushes.items.push_back({"git.push", value});
  pushes.items.back().value.origin.source = layer;
}

policy::Scope harmless_write(In value) {
  expect_members(value, kWriteMembers);
  value.require("paths");
  policy::Scope scope;
  scope.hosts.push_back(policy::host_pattern(value.require("host")));
  scope.paths = member_entries(value, "paths", segments_pattern);
  scope.except = member_entries(value, "except", segments_pattern);
  return scope;
}

bool is_built_in(const policy::Origin& origin) { return origin.source.starts_with("built-in "); }

void add_forge(In value, policy::Policy& policy) {
  expect_members(value, kForgeMembers);
  value.require("hosts");
  Forge forge{.hosts = member_entries(value, "hosts", policy::host_pattern)};
  forge.api_hosts = member_entries(value, "api_hosts", policy::host_pattern);
  forge.writes = member_entries(value, "writes", harmless_write);
  forge.mutations = member_entries(value, "mutations", policy::text);
  Pushes& pushes = policy.sections.edit<Pushes>();
  pushes.forges.push_back({std::move(forge), value.origin});
  if (!is_built_in(value.origin)) pushes.items.push_back({"git.forge", value});
}

constexpr policy::Key kKeys[] = {
    {
        .path = "git.push",
        .type = &types::kListOf<kPushType>,
        .description = "A rule for pushes. A host that has rules takes only the pushes that match "
                       "one of them, and neither ssh nor an API write that could change a ref. If "
                       "several files have rules for a host, a push must match one of each file's.",
        .tightens = policy::always,
        .bound = policy::kKept,
        .merge = add_rule,
    },
    {
        .path = "git.forge",
        .type = &types::kListOf<kForgeType>,
        .description =
            "Describes a git server's hosts and API, for `git.push`. The rules of an org "
            "policy go only by the built-in descriptions and by its own.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = add_forge,
    },
};

/// The host and port that a rule names, and the ssh server beside them.
std::vector<policy::HostPattern> patterns_for(const policy::Endpoint& host) {
  if (host.port != 0)
    return {policy::HostPattern(host), policy::HostPattern({host.host, ssh::kSshPort})};
  const std::string authority = host.str();
  return {policy::HostPattern::parse(authority.substr(0, authority.rfind(':')))};
}

RuleSet empty_set_for(const policy::Sourced<HostRule>& entry, const policy::Policy& policy) {
  const auto is_orgs = [&](const policy::Origin& origin) {
    return sys::contains(policy.org_files, origin.source);
  };
  const policy::Endpoint& host = entry.value.host;
  RuleSet set{.origin = entry.origin.str()};
  set.git_hosts.hosts = patterns_for(host);
  for (const auto& [forge, origin] : policy.sections.get<Pushes>().forges) {
    if (!serves_git(forge, host.host)) continue;
    if (is_orgs(entry.origin) && !is_orgs(origin) && !is_built_in(origin)) continue;
    sys::append(set.git_hosts.hosts, forge.hosts);
    sys::append(set.hosts.hosts, forge.api_hosts);
    sys::append(set.writes, forge.writes);
    sys::append(set.mutations, forge.mutations);
  }
  sys::append(set.hosts.hosts, set.git_hosts.hosts);
  return set;
}

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

bool serves_git(const Forge& forge, const policy::Host& host) {
  return std::ranges::any_of(forge.hosts, [&](auto& pattern) { return pattern.matches(host); });
}

std::vector<RuleSet> rule_sets(const policy::Policy& policy) {
  std::vector<RuleSet> sets;
  std::map<std::pair<std::string, std::string>, size_t> places;
  for (const auto& entry : policy.sections.get<Pushes>().rules) {
    const auto& [host, rule, layer] = entry.value;
    const auto [place, is_new] = places.try_emplace({layer, host.str()}, sets.size());
    if (is_new) sets.push_back(empty_set_for(entry, policy));
    sets[place->second].rules.push_back(rule);
  }
  return sets;
}

}  // namespace jail::pushes
