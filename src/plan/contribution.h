// What features add to a plan. They return these as plain data, and never change a plan themselves.
#pragma once

#include <string>
#include <vector>

#include "host/grant.h"
#include "plan/facts.h"
#include "policy/rules.h"
#include "sys/typed_map.h"

namespace jail::plan {

/// A secret that jail has read on the host, and that must not get into the jail or the log.
struct Secret {
  std::string name;
  std::string value;
  std::string
      placeholder;  ///< What stands for it in copied files; "" if it is not looked for there.
};

/// What a feature needs a run to have, beyond what the profiles say. Every member adds up.
struct Contribution : policy::Rules {
  /// Variables that are set unless a profile or another feature sets them.
  policy::List<policy::Variable> default_variables;
  /// Variables of the host's that the command does not get, whatever passes them.
  sys::Strings withheld_variables;
  /// Paths that the feature has resolved itself.
  std::vector<host::Grant> grants;
  /// Files to hide, by absolute path. The feature has already applied filesystem.unhide.
  policy::List<std::string> hidden_files;
  /// Files to put inside, by absolute path: in a folder of jail's own, or over one of the host's.
  /// One that starts with "#!" is executable.
  policy::List<policy::MadeFile> files;
  /// Added to the user's git configuration inside.
  policy::List<policy::Variable> git_config;
  /// System calls that wait until the supervisor has seen them.
  sys::Strings notified_calls;
  /// The size in bytes of each folder that is kept in memory; 0 leaves it as it is.
  uint64_t tmpfs_size = 0;
  std::vector<Secret> secrets;
  /// What the feature has found out about this host, for its own later steps.
  sys::TypedMap findings;

  void add(Contribution later);
  /// Adds a script that the command finds under `name`, ahead of any program on the `path` so far.
  void add_shim(const std::string& name, std::string script, const std::string& path,
                const policy::Origin& origin);
};

/// What a feature adds once the host has been probed. None of it opens a way out of the jail.
struct Additions {
  policy::List<policy::MadeFile> files;
  policy::List<policy::Variable> default_variables;
  sys::Strings notified_calls;
  /// Takes out the earlier grants that are shown at these paths inside.
  sys::Strings withdrawn;
  std::vector<host::Grant> grants;
  policy::List<sys::Resolved> read_only;
  std::vector<PrivateCopy> private_copies;
  std::vector<Layer> layers;
  std::string home_store;  ///< If it is set, the private home is kept there instead.
};

}  // namespace jail::plan
