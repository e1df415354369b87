#pragma once

#include <optional>
#include <string>

#include <memory>
#include "features/audit/settings.h"
#include "features/changes/settings.h"
#include "features/credentials/settings.h"
#include "features/limits/settings.h"
#include "features/login/settings.h"
#include "features/services/settings.h"
#include "features/ssh/settings.h"
#include "features/toolchains/settings.h"
#include "policy/network.h"
#include "policy/origin.h"
#include "policy/value.h"

namespace jail::policy {

class Ceiling;

/// Paths are kept as written: absolute, from "~", from "$VARIABLE", or from the project's root.
using Paths = List<std::string>;

enum class ProjectMode { write, read, draft };
enum class Isolation { full, landlock };

struct Filesystem {
  Sourced<ProjectMode> project;
  Paths read;
  Paths read_if_present;
  Paths write;
  List<std::string> hide;
  List<std::string> unhide;
  Paths sockets;
  // The rest are gitignore patterns from the project's root.
  List<std::string> secrets;      ///< Hidden if untracked.
  List<std::string> key_files;    ///< The same, if they hold a private key.
  List<std::string> not_secrets;  ///< Exceptions to those two.
  List<std::string> guard;
  List<std::string> unguard;
  List<std::string> search_skip;  ///< Names of folders that searches pass over.
};

/// A JSON settings file that is made in the private home from the host's copy.
struct JsonSeed {
  std::string path;
  std::optional<sys::Strings> keep;  ///< The only keys taken from the host's copy. Dots nest.
  sys::Strings drop;                 ///< Keys never taken from it.
  Value defaults;                    ///< For keys that the file lacks.
  Value set;                         ///< Enforced at every start.
};

/// Where the host keeps something that has its usual place inside.
struct Relocation {
  std::string inside;
  std::string host;
};

/// A file in the private home whose content jail has worked out.
struct MadeFile {
  std::string path;
  std::string content;
};

struct Variable {
  std::string name;
  std::string value;
};

struct Home {
  Sourced<bool> ephemeral;
  Paths seed;
  Paths show;
  List<JsonSeed> json;
  List<MadeFile> made;
  List<Relocation> relocated;
  /// In what is seeded, each name is a secret that becomes its value. Never to be printed.
  std::vector<Variable> replaced;
};

/// A place where the user may have configured something for the command.
struct Setting {
  std::string env;       ///< A variable that holds the value, or with `key` a JSON document.
  std::string file;      ///< A JSON or TOML file on the host.
  std::string argument;  ///< NAME, for a word NAME=VALUE on the command line; may hold "*".
  std::string key;       ///< Dots nest, and "*" is any one name.
};

struct Env {
  List<std::string> pass;
  List<Variable> set;
  List<std::string> paths;   ///< Variables that are passed along with the files that they name.
  List<Setting> pass_named;  ///< Settings whose values are the names of variables to pass.
};

struct Syscalls {
  List<std::string> allow;
  List<std::string> deny;
};

struct Briefing {
  Sourced<bool> enabled{true};
  Paths files;  ///< Where an agent looks for its user's instructions.
};

/// What a run is allowed: all layers, merged.
struct Policy {
  sys::Strings profiles;       ///< Their names, in the order applied.
  sys::Strings profile_files;  ///< Those that came from disk.
  std::string agent;           ///< The profile that the private home is named after, or "".
  List<std::string> args;
  Sourced<Isolation> isolation;
  Filesystem filesystem;
  Home home;
  Network network;
  List<Setting> base_urls;
  Env env;
  Syscalls syscalls;
  toolchains::Toolchains toolchains;
  credentials::Broker broker;
  ssh::Ssh ssh;
  limits::Limits limits;
  login::Login login;
  services::Sessions sessions;
  changes::Snapshots snapshots;
  audit::Audit audit;
  Briefing briefing;
  /// Files to put inside, by absolute path: in a folder of jail's own, or over one of the host's.
  /// One that starts with "#!" is executable.
  List<MadeFile> provided;
  List<Variable> git_config;  ///< Added to the user's git configuration inside.
  Sourced<bool> clipboard;
  bool offers_secrets = true;  ///< The user may be asked to show an agent the project's secrets.

  /// What the project's .jail.toml asked for and did not get, as it is not trusted.
  List<std::string> ignored;

  sys::Strings org_files;                  ///< The org policy, and the profiles that it applies.
  std::shared_ptr<const Ceiling> ceiling;  ///< Null if there is none.
  List<std::string> dropped;               ///< The hosts and ports that the ceiling took away.

  bool is_landlock() const { return isolation.value == Isolation::landlock; }
};

}  // namespace jail::policy
