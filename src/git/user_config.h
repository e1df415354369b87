#pragma once

#include <optional>
#include <string>
#include <vector>

#include "git/config.h"
#include "host/project.h"

namespace jail::git {

/// Configuration files, read in order with their includes followed.
class ConfigReader {
 public:
  /// `repository` decides the conditional includes. With `all_includes` they are all followed,
  /// as the command could make any condition come true.
  ConfigReader(const host::User& user, const std::optional<host::Repository>& repository,
               bool all_includes);

  void read(const std::string& file, int depth = 0);
  /// ~/.gitconfig and its kin, which git calls global.
  void read_user_files();

  const std::vector<ConfigEntry>& entries() const { return entries_; }
  /// Every file that was read or looked for.
  const sys::Strings& files() const { return files_; }
  /// The last value of `key`, or "".
  std::string value(std::string_view key) const;

 private:
  bool condition_holds(const std::string& condition, const std::string& file) const;

  const host::User& user_;
  const std::optional<host::Repository>& repository_;
  bool all_includes_;
  std::vector<ConfigEntry> entries_;
  sys::Strings files_;
};

}  // namespace jail::git
