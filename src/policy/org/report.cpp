#include "policy/org/report.h"

#include "policy/key_table.h"
#include "policy/toml_text.h"

namespace jail::policy {
namespace {

/// The ceiling's entry that admits `item`. It leaves out the values of variables, which may be
/// secrets.
std::string bound_for(const Item& item) {
  const Key& key = *find_key(item.key);
  if (key.type->shape == Shape::map)
    return item.value.key == "*" ? "true" : toml_string(item.value.key);
  Value bound = item.value;
  for (Value& member : bound.items) {
    // In a ceiling, `true` admits any value.
    if (!member.key.empty() && member.key == key.secret_member)
      member = {Value::Type::boolean, "true", {}, member.key};
  }
  return to_toml(bound);
}

}  // namespace

Report* Report::of(const Policy& policy) {
  return policy.sections.get<std::shared_ptr<Report>>().get();
}

void Report::attach_to(Policy& policy) && {
  policy.sections.edit<std::shared_ptr<Report>>() = std::make_shared<Report>(std::move(*this));
}

void Report::keep(Objection objection) {
  const auto is_known = [&](const Objection& known) {
    return known.rule.source == objection.rule.source && known.key == objection.key &&
           known.value == objection.value;
  };
  if (std::ranges::none_of(objections_, is_known)) objections_.push_back(std::move(objection));
}

void Report::note(const Item& item) {
  const Origin& origin = item.value.origin;
  // Of a built-in profile's hosts, only those that a run connects to are worth an entry.
  if (origin.source.starts_with("built-in ") && find_key(item.key)->bound.kept_if_built_in) return;
  for (const auto& ceiling : ceilings_) {
    if (ceiling->is_own(origin) || !ceiling->objection(item)) continue;
    keep({ceiling->origin(), item.key, bound_for(item), origin.str()});
  }
}

void Report::note_every(const std::string& key, const Origin& origin) {
  for (const auto& ceiling : ceilings_) {
    if (!ceiling->admits_every(key)) keep({ceiling->origin(), key, "true", origin.str()});
  }
}

void Report::note_project(const std::string& root) {
  for (const auto& ceiling : ceilings_) {
    if (!ceiling->admits_project(root)) keep({ceiling->origin(), "projects", toml_string(root)});
  }
}

std::vector<Objection> Report::against(const Rules& rules, const Endpoint& target) const {
  std::vector<Objection> found;
  for (const auto& ceiling : ceilings_) {
    const Verdict own = ceiling->baseline().rules.network.decide(target);
    if (own.reason == Verdict::Reason::denied || own.reason == Verdict::Reason::offline) {
      const bool is_denied = own.reason == Verdict::Reason::denied;
      found.push_back(
          {*own.origin, is_denied ? "network.deny" : "network.offline", toml_string(target.str())});
      continue;
    }
    for (const Item& item : ceiling->missing_for(rules, target))
      found.push_back({ceiling->origin(), item.key, bound_for(item)});
  }
  return found;
}

}  // namespace jail::policy
