// What the user asked for on the command line. It is trusted.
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
  /// For jail's own git: only `base` and the options, no secrets hidden, nothing guarded.
  bool bare = false;
  /// For a jail beside a session's own. Nothing that was granted to the project counts, and it
  /// leaves the services, the questions and the published ports to that session.
  bool side_jail = false;
  /// For a side jail: the real paths that the session's command can write. They grant nothing.
  sys::Strings writable_by_session;
  /// The directory that it was made in, free of links. Empty for that of this process.
  std::string directory;

  /// Where relative paths count from.
  std::string current_directory() const {
    return directory.empty() ? host::current_directory() : directory;
  }
};

}  // namespace jail::plan
