#include "features/pushes/rules.h"

#include <algorithm>

#include "policy/pattern.h"
#include "sys/format.h"

namespace jail::pushes {
namespace {

bool is_listed(const sys::Strings& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    // As in git, "agent/**" does not match "agent" itself.
    const char* beneath = pattern.ends_with("**") ? "/*" : "";
    return policy::PathPattern("/", "/" + pattern + beneath).matches("/" + name, false);
  });
}

bool names(const PushRule& rule, const RefChange& change) {
  return (rule.repositories.empty() || is_listed(rule.repositories, change.repository)) &&
         (rule.refs.empty() || is_listed(rule.refs, change.ref)) &&
         !is_listed(rule.except, change.ref);
}

bool takes_options(const PushRule& rule, const sys::Strings& options) {
  return std::ranges::all_of(options, [&](const std::string& option) {
    return std::ranges::any_of(rule.options, [&](const std::string& pattern) {
      return policy::matches_name(pattern, option);
    });
  });
}

}  // namespace

std::string PushRule::str() const {
  std::string text = refs.empty() ? "any ref" : sys::join(refs, " ");
  if (!except.empty()) text += " except " + sys::join(except, " ");
  if (!repositories.empty()) text += " of " + sys::join(repositories, " ");
  if (force) text += ", forced too";
  if (deletes) text += ", deletions too";
  if (!options.empty()) text += ", with the options " + sys::join(options, " ");
  return asks ? text + " (asks first)" : text;
}

Ruling judge(const std::vector<const RuleSet*>& sets, const RefChange& change) {
  Ruling ruling;
  for (const RuleSet* set : sets) {
    std::string lacking = "a push to this ref of " + change.repository;
    bool allowed = false;
    bool forces = false;
    for (const PushRule& rule : set->rules) {
      if (!names(rule, change)) continue;
      // A rule asks about every kind of update, or a forced one could pass where a plain one asks.
      ruling.asks = ruling.asks || rule.asks;
      if (change.deletes && !rule.deletes) {
        lacking = "deleting this ref";
      } else if (!takes_options(rule, change.options)) {
        lacking = "these push options";
      } else {
        allowed = true;
        forces = forces || rule.force;
      }
    }
    if (!allowed)
      return {.refusal = sys::format("no rule allows {}; see {}", lacking, set->origin)};
    if (!forces) ruling.force_barred = set->origin;
  }
  return ruling;
}

}  // namespace jail::pushes
