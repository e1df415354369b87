#include "policy/org/ceiling.h"

#include <algorithm>

#include "policy/entries.h"
#include "policy/key_table.h"
#include "policy/org/report.h"
#include "sys/append.h"
#include "sys/error.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::policy {
namespace {

constexpr size_t kMaxQuoted = 8;

bool is_scalar(const Item& item) { return find_key(item.key)->type->shape == Shape::scalar; }

void cut_hosts_to_bounds(List<HostPattern>& hosts, const std::string& key,
                         const std::vector<Item>& bounds, List<std::string>& dropped) {
  List<HostPattern> kept;
  for (const auto& [host, origin] : hosts) {
    const auto parts = hosts_within(key, host, bounds);
    for (const auto& part : parts) kept.push_back({part, origin});
    if (parts.size() != 1 || parts.front().str() != host.str())
      dropped.push_back({sys::format("{} = \"{}\"", key, host.str()), origin});
  }
  hosts = std::move(kept);
}

std::string summary_of(const std::vector<Item>& bounds) {
  sys::Strings values;
  for (const auto& bound : bounds) {
    const std::string& text = bound.key == "env.set" ? bound.value.key : bound.value.text;
    if (!text.empty() && !sys::contains(values, text)) values.push_back(text);
  }
  if (values.empty()) return "";
  const bool more = values.size() > kMaxQuoted;
  values.resize(std::min(values.size(), kMaxQuoted));
  return sys::format("the policy allows {}{}; ", sys::join(values, ", "), more ? " and more" : "");
}

}  // namespace

Ceiling::Ceiling(const Org& org, const std::vector<Item>& own, Policy baseline, Locate locate)
    : origin_(org.ceiling.value_or(Origin())),
      projects_(org.projects),
      bounds_(org.bounds),
      baseline_(std::move(baseline)),
      locate_(std::move(locate)) {
  for (const auto& bound : org.bounds) {
    if (is_scalar(bound)) apply(bound, baseline_);
  }
  // The ceiling admits whatever the org's own profiles give every run. They are added in reverse,
  // because the first value in bounds_ decides for a scalar.
  for (auto item = own.rbegin(); item != own.rend(); ++item) {
    if (item->key != "network.allow") bounds_.push_back(*item);
  }
}

std::shared_ptr<Ceiling> Ceiling::within(std::shared_ptr<const Ceiling> other) const {
  auto both = std::make_shared<Ceiling>(*this);
  both->other_ = std::move(other);
  return both;
}

bool Ceiling::admits_scalar(const Item& item) const {
  const auto bounds = bounds_of(item.key);
  return bounds.empty() ? find_key(item.key)->bound.is_choice
                        : is_same(bounds.front().value, item.value);
}

std::optional<Origin> Ceiling::objection(const Item& item) const {
  // An invalid value throws its own error here, rather than count as beyond the ceiling. A table
  // may refer to others, so only the merge can check it.
  if (Policy unused; item.value.type != Value::Type::table) apply(item, unused);
  if (auto against = other_ ? other_->objection(item) : std::nullopt) return against;
  if (only_tightens(item, baseline_)) return {};
  const auto bounds = bounds_of(item.key);
  if (is_scalar(item) ? admits_scalar(item) : is_within(item, bounds, locate_)) return {};
  return bounds.empty() ? origin_ : bounds.front().value.origin;
}

void Ceiling::check(const Item& item) const {
  if (other_) other_->check(item);
  const auto against = objection(item);
  if (!against) return;
  const auto bounds = bounds_of(item.key);
  try {
    item.value.origin.fail(sys::format("{} is beyond your organisation's policy ({})",
                                       item.without_values().substr(0, 200), against->str()),
                           (bounds.empty() ? sys::format("its ceiling does not name {}; ", item.key)
                                           : summary_of(bounds)) +
                               "do without it, or ask the policy's owner");
  } catch (const sys::Error& error) {
    throw OrgRefusal(error, baseline_);
  }
}

bool Ceiling::keeps_built_in(const Item& item) const {
  if (!find_key(item.key)->bound.kept_if_built_in) {
    check(item);
    return true;
  }
  return !is_scalar(item) || !objection(item);
}

bool Ceiling::admits_every(const std::string& key) const {
  return std::ranges::any_of(bounds_of(key), admits_all) && (!other_ || other_->admits_every(key));
}

/// The bounds of network.allow, and the hosts that the ceiling names under a key that opens ports.
std::vector<Item> Ceiling::bounds_of_allowed_hosts(const Rules& rules) const {
  std::vector<Item> bounds = bounds_of("network.allow");
  for (const auto& [key, hosts] : rules.hosts) {
    if (!find_key(key)->bound.opens_ports) continue;
    // `KEY = true` admits any host for that key's purpose, and must not open it to all else.
    std::vector<Item> named = bounds_of(key);
    std::erase_if(named, admits_all);
    for (const auto& host : hosts) {
      const Item item = option_item(key, "", host.value.str());
      if (is_within(item, named, locate_)) bounds.push_back(item);
    }
  }
  return bounds;
}

void Ceiling::enforce(Rules& rules, List<std::string>& dropped) const {
  if (other_) other_->enforce(rules, dropped);
  Network& network = rules.network;
  cut_hosts_to_bounds(network.allow, "network.allow", bounds_of_allowed_hosts(rules), dropped);
  cut_hosts_to_bounds(network.allow_private, "network.allow_private",
                      bounds_of("network.allow_private"), dropped);
  for (auto& [key, hosts] : rules.hosts) {
    std::vector<Item> bounds = bounds_of("network.allow");
    sys::append(bounds, bounds_of(key));
    cut_hosts_to_bounds(hosts, key, bounds, dropped);
  }
  const auto drops = [&](const char* key, uint16_t port, const Origin& origin) {
    const Item item = option_item(key, "", std::to_string(port));
    if (!objection(item)) return false;
    dropped.push_back({item.str(), origin});
    return true;
  };
  std::erase_if(network.host_ports,
                [&](auto& port) { return drops("network.host_ports", port.value, port.origin); });
  std::erase_if(network.publish, [&](auto& port) {
    return drops("network.publish", port.value.host_port, port.origin);
  });
}

std::vector<Item> Ceiling::missing_for(const Rules& rules, const Endpoint& target) const {
  std::vector<Item> missing = other_ ? other_->missing_for(rules, target) : std::vector<Item>();
  if (!missing.empty()) return missing;
  if (rules.network.is_host_port(target)) {
    const Item port =
        option_item("network.host_ports", "", std::to_string(target.port), Value::Type::number);
    if (objection(port)) missing.push_back(port);
    return missing;
  }
  const auto need = [&](const char* key, const std::vector<Item>& bounds) {
    if (is_within(option_item(key, "", target.str()), bounds, locate_)) return;
    const bool is_web = (target.port == 80 || target.port == 443) && !target.host.is_address();
    missing.push_back(option_item(key, "", is_web ? target.host.text() : target.str()));
  };
  need("network.allow", bounds_of_allowed_hosts(rules));
  if (!target.host.is_address() && rules.network.may_be_private(target))
    need("network.allow_private", bounds_of("network.allow_private"));
  return missing;
}

bool Ceiling::admits_project(const std::string& root) const {
  return !projects_ || std::ranges::any_of(*projects_, [&](const auto& folder) {
    return sys::is_within(root, locate_(folder.value));
  });
}

void Ceiling::check_project(const std::string& root) const {
  if (admits_project(root)) return;
  const sys::Error error(sys::format("{} cannot be a project under your organisation's policy ({})",
                                     root, projects_->front().origin.str()),
                         "work in " + sys::join(without_origins(*projects_), " or "));
  throw OrgRefusal(error, baseline_);
}

void check_grant(const Policy& policy, const Item& item) {
  if (policy.ceiling) policy.ceiling->check(item);
  if (Report* report = Report::of(policy)) report->note(item);
}

std::string claim(const Policy& policy, const Item& item) {
  std::string line = ceiling_against(policy, item);
  if (Report* report = Report::of(policy); report != nullptr && line.empty()) report->note(item);
  return line;
}

bool claim_credential(const Policy& policy, const Origin& origin) {
  if (policy.ceiling && !policy.ceiling->admits_every("credential")) return false;
  if (Report* report = Report::of(policy)) report->note_every("credential", origin);
  return true;
}

std::string ceiling_against(const Policy& policy, const Item& item) {
  const auto against = policy.ceiling ? policy.ceiling->objection(item) : std::nullopt;
  return against ? against->str() : "";
}

std::string entry_to_reach(const Policy& policy, const Endpoint& target) {
  const auto is_admitted = [&](const std::string& entry) {
    return ceiling_against(policy, option_item("network.allow", "", entry)).empty();
  };
  const std::string& name = target.host.text();
  const bool implied = target.port == 80 || target.port == 443;
  return implied && (is_admitted(name) || !is_admitted(target.str())) ? name : target.str();
}

}  // namespace jail::policy
