#include "features/home/settings.h"

#include "policy/entries.h"

namespace jail::home {
namespace {

using In = const policy::Value&;

policy::JsonSeed json_seed(In value) {
  value.expect_keys({"path", "keep", "drop", "defaults", "set"});
  policy::JsonSeed seed{.path = policy::home_path(value.require("path"))};
  if (const policy::Value* keep = value.find("keep")) seed.keep = keep->strings();
  if (const policy::Value* drop = value.find("drop")) seed.drop = drop->strings();
  if (const policy::Value* defaults = value.find("defaults"))
    seed.defaults.items = defaults->table();
  if (const policy::Value* set = value.find("set")) seed.set.items = set->table();
  return seed;
}

// clang-format off
constexpr policy::Key kKeys[] = {
    {"home.seed", policy::Shape::list, policy::never, policy::kKeptPath,
     [](In v, policy::Policy& p) { add(p.rules.home.seed, v, policy::home_path); }},
    {"home.json", policy::Shape::list, policy::never, policy::kKept,
     [](In v, policy::Policy& p) { add(p.rules.home.json, v, json_seed); }},
};
// clang-format on

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::home
