// Reads git's configuration files with their includes, in the supervisor and in subcommands outside
// the jail. The user's global files are trusted. A repository's are not, so the number of files and
// the depth of includes are bounded.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "git/config.h"
#include "host/project.h"

namespace jail::git {

/// Collects the entries of several files in order, following their includes.
class ConfigReader {
 public:
  /// The conditions of includeIf are tested against `repository`. With `all_includes`, every
  /// include is followed, as the command could make any condition come true.
  ConfigReader(const host::User& user, const std::optional<host::Repository>& repository,
               bool all_includes);

  void read(const std::string& file, int depth = 0);
  /// Reads the files that git calls global: ~/.gitconfig and $XDG_CONFIG_HOME/git/config, or else
  /// $GIT_CONFIG_GLOBAL.
  void read_user_files();

  const std::vector<ConfigEntry>& entries() const { return entries_; }
  /// Every file that was read or looked for.
  const sys::Strings& files() const { return files_; }
  /// The last value of `key`, or "".
  std::string value(std::string_view key) const;
  /// The options that give commits and reflog entries the user's name in a JailedGit, which has no
  /// home to read it from.
  sys::Strings identity_options() const;

 private:
  bool condition_holds(const std::string& condition, const std::string& file) const;

  const host::User& user_;
  const std::optional<host::Repository>& repository_;
  bool all_includes_;
  std::vector<ConfigEntry> entries_;
  sys::Strings files_;
};

}  // namespace jail::git
