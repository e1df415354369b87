// What the user asked for on the command line of `jail run`, `jail explain` or a like subcommand.
// The process that makes the plan reads it, and trusts it.
#pragma once

#include <string>
#include <vector>

#include "host/user.h"
#include "policy/keys.h"
#include "sys/text.h"

namespace jail::plan {

enum class Verbosity { quiet, normal, verbose };

/// What the user typed.
struct Request {
  sys::Strings profiles;
  std::string project;
  std::vector<policy::Item> options;
  sys::Strings argv;  ///< Empty for the user's shell.
  Verbosity verbosity = Verbosity::normal;
  std::string report;  ///< The file for --report, or "".
  std::string name;    ///< --name, or "".
  /// Set when jail runs git for itself. Only the profile `base` and the options apply, no secret
  /// file is hidden, and nothing is guarded.
  bool bare = false;
  /// Set for a session's second jail, such as a service's. Nothing that was granted to the project
  /// applies to it. Services, approval prompts and published ports are left to the session.
  bool side_jail = false;
  /// For a side jail: the real paths that the session's command can write. They grant nothing.
  sys::Strings writable_by_session;
  /// The working directory of the request, free of links. Empty for that of this process.
  std::string directory;
  /// For `jail fork --live`: the id of the paused session whose processes go on in this run.
  std::string live_source;

  /// The directory at which relative paths start.
  std::string current_directory() const {
    return directory.empty() ? host::current_directory() : directory;
  }
};

}  // namespace jail::plan
