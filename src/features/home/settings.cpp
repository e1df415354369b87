#include "features/home/settings.h"

#include "policy/entries.h"
#include "policy/members.h"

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
         "pattern, $PROJECT is the project's path and $PARENT any folder above it. NAME=TEXT is a "
         "key with that value, and a leading ! makes an exception."},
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
  seed.drop = member_list(value, "drop");
  if (const policy::Value* defaults = value.find("defaults"))
    seed.defaults.items = defaults->table();
  if (const policy::Value* set = value.find("set")) seed.set.items = set->table();
  return seed;
}

constexpr policy::Member kPinMembers[] = {
    {.name = "path",
     .type = &types::kHomePath,
     .required = true,
     .description = "A file of `home.json`, or a file or folder of `home.seed`."},
    {.name = "keys",
     .type = &types::kListOf<types::kText>,
     .description = "For `home.json`: the keys that get your values again, or go if you have none. "
                    "Dots separate nested names, and each name is a shell pattern. With a leading "
                    "+, what was added in the jail stays."},
    {.name = "only",
     .type = &types::kListOf<types::kText>,
     .description = "For an agent that skips the whole file if one value has the wrong type. If "
                    "your file has any of `keys`, only these keep a change made in the jail, and "
                    "only to a text. With a trailing [], to a list of texts."},
    {.name = "appended",
     .type = &types::kListOf<types::kText>,
     .description = "For `home.seed`: the names of files that keep what was appended in the jail."},
};
constexpr policy::ValueType kPinType{.members = kPinMembers};

Pin pin_in(In value) {
  expect_members(value, kPinMembers);
  return {policy::home_path(value.require("path")), member_list(value, "keys"),
          member_list(value, "appended"), member_list(value, "only")};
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
    {
        .path = "home.pin",
        .type = &types::kListOf<kPinType>,
        .description = "Settings in the private home that hold your restrictions. What a run has "
                       "changed in them is put back at the next start.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = [](In v, policy::Policy& p) { add(p.sections.edit<Pins>().list, v, pin_in); },
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::home
