#include "features/changes/settings.h"

#include "policy/amounts.h"
#include "policy/entries.h"

namespace jail::changes {
namespace {

namespace types = policy::types;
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

constexpr policy::Key kKeys[] = {
    {
        .path = "filesystem.guard",
        .type = &types::kListOf<types::kPattern>,
        .description =
            "Files that the command can read, but whose changes are held for `jail changes` and "
            "`jail apply`. The profile `base` lists the settings of editors, shells and agents. "
            "Git's hooks and configuration are always guarded.",
        .tightens = policy::always,
        .bound = policy::kKept,
        .merge =
            [](In v, policy::Policy& p) {
              add(p.rules.filesystem.guard, v, policy::project_pattern);
            },
    },
    {
        .path = "filesystem.unguard",
        .type = &types::kListOf<types::kPattern>,
        .description = "Exceptions to `filesystem.guard`.",
        .tightens = policy::never,
        .bound = policy::kKeptPattern,
        .merge =
            [](In v, policy::Policy& p) {
              add(p.rules.filesystem.unguard, v, policy::project_pattern);
            },
    },
    {
        .path = "filesystem.snapshot",
        .type = &types::kBoolean,
        .description =
            "Record what the run changes, for `jail undo`. It is on by default for agents.",
        .tightens = policy::if_true,
        .bound = policy::kKeptChoice,
        .merge =
            [](In v, policy::Policy& p) {
              put(p.sections.edit<Snapshots>().wanted, v, policy::flag);
            },
    },
    {
        .path = "filesystem.monitor",
        .type = &types::kBoolean,
        .description =
            "With false, the run has no write monitor: its writes go to a draft, which is "
            "applied when it ends. The default is true, unless `audit.programs` is false.",
        .tightens = policy::never,
        .bound = policy::kKeptChoice,
        .merge = [](In v,
                    policy::Policy& p) { put(p.sections.edit<Monitor>().wanted, v, policy::flag); },
    },
    {
        .path = "snapshots.skip",
        .type = &types::kListOf<types::kName>,
        .description = "Names of folders whose changes are not recorded, unless git tracks files "
                       "in them. A folder that is proven to be a cache need not be listed.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = [](In v,
                    policy::Policy& p) { add(p.sections.edit<Snapshots>().skip, v, skipped_name); },
    },
    {
        .path = "snapshots.include",
        .type = &types::kListOf<types::kName>,
        .description =
            "Names of folders that are recorded even if they are caches or in `snapshots.skip`.",
        .tightens = policy::always,
        .bound = policy::kKept,
        .merge =
            [](In v, policy::Policy& p) {
              add(p.sections.edit<Snapshots>().include, v, skipped_name);
            },
    },
    {
        .path = "snapshots.budget",
        .type = &types::kSize,
        .description = "The most data that one run may copy in order to keep old content; beyond "
                       "it, a write fails with ENOSPC. Deleting and renaming need no copy. It is "
                       "also the most that `jail snapshot` covers. The default is \"2G\".",
        .tightens = policy::never,
        .bound = policy::kKeptChoice,
        .merge =
            [](In v, policy::Policy& p) {
              put(p.sections.edit<Snapshots>().budget, v, policy::bytes_in);
            },
    },
    {
        .path = "snapshots.allow_loss",
        .type = &types::kBoolean,
        .description = "Let a write go ahead when the old content cannot be kept, because the disk "
                       "or `snapshots.budget` is full. `jail undo` then cannot restore that file.",
        .tightens = policy::if_false,
        .bound = policy::kKeptChoice,
        .merge =
            [](In v, policy::Policy& p) {
              put(p.sections.edit<Snapshots>().allows_loss, v, policy::flag);
            },
    },
    {
        .path = "snapshots.max_size",
        .type = &types::kSize,
        .description = "How much space the records for `jail undo` may take for each project. "
                       "Beyond it, older records are removed. The default is \"5G\".",
        .tightens = policy::never,
        .bound = policy::kKeptChoice,
        .merge =
            [](In v, policy::Policy& p) {
              put(p.sections.edit<Snapshots>().max_size, v, policy::bytes_in);
            },
    },
    {
        .path = "snapshots.max_age",
        .type = &types::kDuration,
        .description = "How long the records for `jail undo` are kept. The default is \"14d\".",
        .tightens = policy::never,
        .bound = policy::kKeptChoice,
        .merge =
            [](In v, policy::Policy& p) {
              put(p.sections.edit<Snapshots>().max_age_ms, v, policy::milliseconds_in);
            },
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::changes
