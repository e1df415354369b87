// The part of a policy that adds up: lists of what a run is granted and refused. Profiles give one
// set of rules, each feature may contribute another, and the plan holds their sum. The supervisor
// builds them from values that have already been checked.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "policy/network.h"
#include "policy/origin.h"
#include "policy/value.h"

namespace jail::policy {

/// Paths are kept as written: absolute, from "~", from "$VARIABLE", or from the project's root.
using Paths = List<std::string>;

struct Filesystem {
  Paths read;
  Paths read_if_present;
  Paths write;
  List<std::string> hide;
  List<std::string> unhide;
  Paths sockets;
  /// Gitignore patterns, from the project's root, for paths whose changes are held for review.
  List<std::string> guard;
  List<std::string> unguard;
  List<std::string> search_skip;  ///< Names of folders that searches pass over.
};

/// A JSON settings file that is made in the private home from the user's own copy.
struct JsonSeed {
  std::string path;
  std::optional<sys::Strings> keep;  ///< The only keys taken from the user's own copy. Dots nest.
  sys::Strings drop;                 ///< Keys never taken from it.
  Value defaults;                    ///< For keys that the file lacks.
  Value set;                         ///< Enforced at every start.
};

/// A path that is at its default location inside the jail, but elsewhere on the user's machine.
struct Relocation {
  std::string inside;
  std::string host;
};

/// A file whose content jail generates.
struct MadeFile {
  std::string path;
  std::string content;
};

/// What the private home is filled with.
struct Home {
  Paths seed;  ///< Copied from the user's home.
  Paths show;  ///< Mounted from it, read-only.
  List<JsonSeed> json;
  List<MadeFile> made;
  List<Relocation> relocated;
};

struct Variable {
  std::string name;
  std::string value;
};

struct Env {
  List<std::string> pass;
  List<Variable> set;       ///< The last value for a name counts.
  List<std::string> paths;  ///< Variables that are passed along with the files that they name.
};

struct Syscalls {
  List<std::string> allow;
  List<std::string> deny;
};

struct Rules {
  Filesystem filesystem;
  Home home;
  Network network;
  Env env;
  Syscalls syscalls;
  /// The network hosts that features' own keys list, by key. They are kept here so that the ceiling
  /// bounds them along with the network's.
  std::map<std::string, List<HostPattern>, std::less<>> hosts;

  void add(const Rules& later);
  const List<HostPattern>& hosts_of(std::string_view key) const;
};

}  // namespace jail::policy
