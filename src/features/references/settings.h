// The profile keys that say where an agent's settings and command line name other files. The
// supervisor runs this while it loads profiles, which may come from an untrusted project.
#pragma once

#include "policy/key_table.h"

namespace jail::references {

/// What a value, or the path that it gives, stands for.
enum class Meaning { path, instructions, links, folder, script, command, key_command, url };

/// A key of a settings file whose values name files.
struct Rule {
  std::string key;
  Meaning meaning = Meaning::path;
  std::string kind;
  std::string form;  ///< Text around the path, with "*" in its place.
  bool restricts = false;
  sys::Strings restricts_with;
  std::string credential;
  std::string beside;  ///< NAME=TEXT, which the table around the value must have.
};

/// One [[references.source]]: files of one kind, and the places that they come from.
struct Source {
  Rule self;  ///< For the paths that the other members give. It has no key.
  sys::Strings files;
  sys::Strings parents;
  sys::Strings options;
  sys::Strings variables;
  bool takes_many = false;
  std::string option_path;
  sys::Strings overrides;
  std::string environment;
  std::vector<Rule> follow;
};

struct References {
  policy::List<Source> sources;
  policy::Paths never;
  policy::List<std::string> project_variables;
};

std::span<const policy::Key> keys();

}  // namespace jail::references
