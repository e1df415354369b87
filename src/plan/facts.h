// What probe_host() and the features have found out about the host for one run, as plain data. The
// process that makes the plan fills it in. Its paths are resolved and checked, but a command may
// have chosen the names in them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/account.h"
#include "host/grant.h"
#include "policy/origin.h"
#include "sys/resolve.h"
#include "sys/text.h"

namespace jail::plan {

/// Where a draft keeps its version of the host's folder `root`.
struct Layer {
  std::string root;
  std::string folder;       ///< Holds the folder `files`, and for an overlay also `work`.
  bool is_overlay = false;  ///< If false, `files` is a full copy of `root`.
};

/// What the command sees of a hidden file of keys and values.
struct MaskedCopy {
  std::string text;
  uint8_t syntax = 0;        ///< A secret_files::Syntax.
  bool is_in_layer = false;  ///< A draft's layer has the copy, so nothing is mounted.
};

/// A policy, resolved against this host. With it, making the LaunchSpec needs no disk access.
struct Facts {
  /// The host's user and group that own the files which the command makes: the account's, or the
  /// project owner's if root runs jail in another user's project.
  host::Ids host_ids;

  std::string home_store;  ///< The private home's folder on the host; empty if it is ephemeral.

  std::string directory;  ///< Where the command starts.
  std::vector<host::Grant> grants;
  policy::List<sys::Resolved> hidden;        ///< Unreadable, even if they lie in a granted folder.
  policy::List<sys::Resolved> read_only;     ///< Unwritable, even if they lie in a writable folder.
  std::map<std::string, MaskedCopy> masked;  ///< For some of `hidden`, by their real paths.
  std::vector<Layer> layers;
  sys::Strings to_create;  ///< Folders that must exist before the launch.

  std::string program;    ///< The file to run; a bare name if it has to be looked up inside.
  int program_error = 0;  ///< The errno with which execve is already known to fail, or 0.

  /// True if root runs jail in another user's project and the back end cannot map root to the
  /// owner. The command then stays root, and keeps the capabilities to write the owner's files.
  bool overrides_owner = false;
};

}  // namespace jail::plan
