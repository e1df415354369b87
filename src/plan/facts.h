#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "host/account.h"
#include "host/grant.h"
#include "policy/origin.h"
#include "sys/resolve.h"
#include "sys/text.h"

namespace jail::plan {

/// Something that the command gets in place of what the host has at a guarded path.
struct PrivateCopy {
  enum class Kind {
    folder,  ///< The folder `source`.
    link,    ///< A link to `source`.
    // Within a folder that stands in, the host's own after all.
    host_read,
    host_write,
  };

  Kind kind;
  std::string path;
  std::string source;
};

/// Where a draft keeps its version of the host's folder `root`.
struct Layer {
  std::string root;
  std::string folder;       ///< Holds `files`, and for an overlay `work`.
  bool is_overlay = false;  ///< Otherwise `files` is a whole copy.
};

/// What a policy comes to on this host. With it, making the plan needs no look at the disk.
struct Facts {
  host::Ids host_ids;  ///< Whose files the command's are: the account's, unless root uses another's
                       ///< project.

  std::string home_store;  ///< The private home's place on the host; empty if ephemeral.

  std::string directory;  ///< Where the command starts.
  std::vector<host::Grant> grants;
  policy::List<sys::Resolved> hidden;     ///< Unreadable, wherever a grant would show them.
  policy::List<sys::Resolved> read_only;  ///< Unwritable, wherever a grant would show them.
  std::vector<PrivateCopy> private_copies;
  std::vector<Layer> layers;
  sys::Strings to_create;  ///< Folders that must exist before the launch.

  std::string program;    ///< The file to run; a bare name if it has to be looked up inside.
  int program_error = 0;  ///< The errno that running it is known to give.

  /// Root stays root in another user's project, as the back end cannot map it to the owner.
  bool overrides_owner = false;
};

}  // namespace jail::plan
