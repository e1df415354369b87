#include "features/home/settings.h"

#include "policy/entries.h"

namespace jail::home {
namespace {

namespace types = policy::types;
using In = const policy::Value&;

constexpr policy::Member kJsonSeedMembers[] = {
    {.name = "path", .type = &types::kHomePath, .required = true, .description = "The file."},
    {.name = "keep",
     .type = &types::kListOf<types::kText>,
     .description =
         "The only keys to take from your copy. Dots separate nested names, each name is a shell "
         "pattern, $PROJECT is the project's path, and a leading ! makes an exception."},
    {.name = "drop",
     .type = &types::kListOf<types::kText>,
     .description = "Keys that are never taken from your copy, written as in `keep`."},
    {.name = "defaults",
     .type = &types::kAnyTable,
     .description = "Values for keys that the file lacks."},
    {.name = "set",
     .type = &types::kAnyTable,
     .description = "Values that are enforced at each start."},
};
constexpr policy::ValueType kJsonSeedType{.members = kJsonSeedMembers};

policy::JsonSeed json_seed(In value) {
  expect_members(value, kJsonSeedMembers);
  policy::JsonSeed seed{.path = policy::home_path(value.require("path"))};
  if (const policy::Value* keep = value.find("keep")) seed.keep = keep->strings();
  if (const policy::Value* drop = value.find("drop")) seed.drop = drop->strings();
  if (const policy::Value* defaults = value.find("defaults"))
    seed.defaults.items = defaults->table();
  if (const policy::Value* set = value.find("set")) seed.set.items = set->table();
  return seed;
}

constexpr policy::Key kKeys[] = {
    {
        .path = "home.seed",
        .type = &types::kListOf<types::kHomePath>,
        .description = "Files and folders that are copied from your home into the private home. "
                       "Changes to the copies do not reach your own files.",
        .tightens = policy::never,
        .bound = policy::kKeptPath,
        .merge = [](In v, policy::Policy& p) { add(p.rules.home.seed, v, policy::home_path); },
    },
    {
        .path = "home.json",
        .type = &types::kListOf<kJsonSeedType>,
        .description = "A JSON or .toml settings file in the private home, into which parts of "
                       "your own copy are merged at each start.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = [](In v, policy::Policy& p) { add(p.rules.home.json, v, json_seed); },
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::home
