// Reads ssh_config files, in the supervisor. They are the user's and the system's own and are
// trusted. One that is hidden, or behind a symlink that a jailed command could have made, is
// skipped.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "host/hidden.h"

namespace jail::ssh {

struct HostFiles {
  const host::HostPaths& paths;
  host::HideRules hide;

  /// The content of a plain file. "" if there is none, if it is hidden, or if a jailed command
  /// could have made a link on the way to it.
  std::string read(const sys::Resolved& path) const;
};

/// An ssh_config(5) file with those that it includes. It is only read: `ssh -G` would run the
/// commands in its Match lines. What stands under Match is left out for the same reason.
class Config {
 public:
  /// A relative Include counts from the folder of `file`.
  Config(const HostFiles& files, const std::string& file);

  /// The names, other than patterns, in its Host lines.
  const sys::Strings& names() const { return names_; }
  /// The first value that a lower-case `keyword` has for the host `name`, or "".
  std::string value(const std::string& name, std::string_view keyword) const;
  /// The content of each included file, by its real path.
  const std::map<std::string, std::string>& included() const { return included_; }

 private:
  /// Lists of patterns that must all match: a Host line's, and those around its file's Include.
  using Conditions = std::vector<sys::Strings>;
  struct Setting {
    Conditions conditions;
    std::string keyword;
    std::string value;
  };

  void parse(const std::string& text, const Conditions& outer);
  void include(const std::string& pattern, const Conditions& conditions);

  const HostFiles& files_;
  std::string folder_;
  size_t files_read_ = 0;
  sys::Strings names_;
  std::vector<Setting> settings_;
  std::map<std::string, std::string> included_;
};

}  // namespace jail::ssh
