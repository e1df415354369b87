// The merged result of all profiles and options. The supervisor builds it once and then only reads
// it. Its values have been checked, so they are trusted. It says where secrets are but holds none,
// because nothing has been looked up on the user's machine yet.
#pragma once

#include <memory>
#include <string>

#include "policy/rules.h"
#include "sys/typed_map.h"

namespace jail::policy {

class Ceiling;

enum class ProjectMode { write, read, draft };
enum class Isolation { full, landlock, gvisor };

/// A place where the user may have configured something for the command.
struct Setting {
  std::string env;       ///< A variable that holds the value, or with `key` a JSON document.
  std::string file;      ///< A JSON or TOML file on the user's machine.
  std::string argument;  ///< NAME, for a word NAME=VALUE on the command line; may hold "*".
  std::string key;       ///< Dots nest, and "*" is any one name.
};

struct Policy {
  sys::Strings profiles;       ///< Their names, in the order applied.
  sys::Strings profile_files;  ///< Those that came from disk.
  std::string agent;           ///< The profile that the private home is named after, or "".

  List<std::string> args;
  Sourced<Isolation> isolation;
  Sourced<ProjectMode> project_mode;
  Sourced<bool> ephemeral_home;
  Sourced<bool> clipboard;
  /// The rules from profiles and options only. Plan::total adds the features' contributions.
  Rules rules;
  /// The values of the features' keys, each feature's in a struct of its own.
  sys::TypedMap sections;

  /// What the project's .jail.toml asked for and did not get, as it is not trusted.
  List<std::string> ignored;
  sys::Strings org_files;                  ///< The org policy, and the profiles that it applies.
  std::shared_ptr<const Ceiling> ceiling;  ///< Null if there is none.
};

}  // namespace jail::policy
