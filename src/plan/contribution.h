// What features add to a plan. They return these as plain data, and never change a plan themselves.
// The process that makes the plan (the supervisor, `jail explain` or `jail why`) adds them up. It
// trusts them, but still cuts their sum to the org's ceiling.
#pragma once

#include <string>
#include <vector>

#include "host/grant.h"
#include "plan/facts.h"
#include "plan/set_up.h"
#include "policy/rules.h"
#include "sys/typed_map.h"

namespace jail::plan {

/// A secret that jail has read on the host, and that must not get into the jail or the log.
struct Secret {
  std::string name;
  std::string value;
  /// Replaces the value in files that are copied into the jail. If it is "", those files are not
  /// searched for the value.
  std::string placeholder;
};

/// What a feature needs a run to have, beyond what the profiles say. add() combines each member
/// with those of the other features.
struct Contribution : policy::Rules {
  /// If it is not empty, it replaces the command line. Start from `plan.total.argv`, which has the
  /// profiles' command.args and the earlier features' changes. The first word stays the command.
  sys::Strings argv;
  /// Variables that are set unless a profile or another feature sets them.
  policy::List<policy::Variable> default_variables;
  /// Variables of the user's environment that the command does not get, even if a rule passes them.
  sys::Strings withheld_variables;
  /// Paths that the feature has resolved itself.
  std::vector<host::Grant> grants;
  /// Files to hide, by absolute path. The feature has already applied filesystem.unhide.
  policy::List<std::string> hidden_files;
  /// Files to create in the jail, by absolute path: in a folder of jail's own, or mounted over a
  /// file of the host's. One whose content starts with "#!" is executable.
  policy::List<policy::MadeFile> files;
  /// Added to the user's git configuration inside.
  policy::List<policy::Variable> git_config;
  /// System calls that seccomp suspends until the supervisor has seen them.
  sys::Strings notified_calls;
  /// The write monitor makes the command's writes, and a feature handles its questions.
  bool monitors_writes = false;
  /// The size limit in bytes of each tmpfs; 0 leaves the limit as it is.
  uint64_t tmpfs_size = 0;
  std::vector<Secret> secrets;
  SetUp set_up;
  /// What the feature has found out about this host, for its own later steps.
  sys::TypedMap findings;

  void add(Contribution later);
  /// Adds a shim: a script that the command finds under `name`, ahead of any program on `path`,
  /// which is the value of PATH so far.
  void add_shim(const std::string& name, std::string script, const std::string& path,
                const policy::Origin& origin);
};

/// What a feature adds once the host has been probed. None of it opens a way out of the jail.
struct Additions {
  sys::Strings argv;  ///< As in Contribution.
  policy::List<policy::MadeFile> files;
  policy::List<policy::Variable> default_variables;
  sys::Strings notified_calls;
  /// Removes the earlier grants and files that the jail would have at one of these paths.
  sys::Strings withdrawn;
  std::vector<host::Grant> grants;
  std::map<std::string, MaskedCopy> masked;  ///< Each replaces any earlier one of its path.
  std::vector<Layer> layers;
  policy::List<sys::Resolved> hidden;
  policy::List<sys::Resolved> read_only;
  /// New values for variables that the command gets, and those that it is not to get after all.
  policy::List<policy::Variable> variables;
  sys::Strings withheld_variables;
  std::vector<Secret> secrets;
  SetUp set_up;
  sys::TypedMap findings;
  std::string home_store;  ///< If it is set, it replaces Facts::home_store.
};

}  // namespace jail::plan
