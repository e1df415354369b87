#include "features/changes/settings.h"

#include "policy/amounts.h"
#include "policy/entries.h"

namespace jail::changes {
namespace {

using In = const policy::Value&;

std::string skipped_name(In value) {
  std::string name = policy::text(value);
  if (name.ends_with('/')) name.pop_back();
  if (name.empty() || name.find_first_of("/*?[") != std::string::npos || name == ".git") {
    value.origin.fail("\"" + name + "\" is not a folder that can be skipped",
                      "give one plain name, such as \"node_modules\"");
  }
  return name;
}

// clang-format off
constexpr policy::Key kKeys[] = {
    {"filesystem.guard", policy::Shape::list, policy::always, policy::kKept,
     [](In v, policy::Policy& p) { add(p.rules.filesystem.guard, v, policy::project_pattern); }},
    {"filesystem.unguard", policy::Shape::list, policy::never, policy::kKeptPattern,
     [](In v, policy::Policy& p) { add(p.rules.filesystem.unguard, v, policy::project_pattern); }},
    {"filesystem.snapshot", policy::Shape::scalar, policy::if_true, policy::kKeptChoice,
     [](In v, policy::Policy& p) { put(p.sections.edit<Snapshots>().wanted, v, policy::flag); }},
    {"snapshots.skip", policy::Shape::list, policy::never, policy::kKept,
     [](In v, policy::Policy& p) { add(p.sections.edit<Snapshots>().skip, v, skipped_name); }},
    {"snapshots.include", policy::Shape::list, policy::always, policy::kKept,
     [](In v, policy::Policy& p) { add(p.sections.edit<Snapshots>().include, v, skipped_name); }},
    {"snapshots.budget", policy::Shape::scalar, policy::never, policy::kKeptChoice,
     [](In v, policy::Policy& p) { put(p.sections.edit<Snapshots>().budget, v, policy::bytes_in); }},
    {"snapshots.max_size", policy::Shape::scalar, policy::never, policy::kKeptChoice,
     [](In v, policy::Policy& p) { put(p.sections.edit<Snapshots>().max_size, v, policy::bytes_in); }},
    {"snapshots.max_age", policy::Shape::scalar, policy::never, policy::kKeptChoice,
     [](In v, policy::Policy& p) { put(p.sections.edit<Snapshots>().max_age_ms, v, policy::milliseconds_in); }},
};
// clang-format on

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::changes
