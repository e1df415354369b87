// Classifies git's configuration keys: which are harmless for a command to set, which of the user's
// are copied into the jail, and which hold credentials. It runs outside the jail, mostly in the
// supervisor. Keys and values from a repository's configuration are untrusted.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "git/config.h"

namespace jail::git {

/// Decides whether the paths that a few keys hold are harmless. Each path is passed as it was
/// written.
struct PathJudge {
  /// For a remote that is a local path. git runs such a remote's hooks.
  std::function<bool(const std::string&)> remote;
  /// For core.worktree. git writes files there.
  std::function<bool(const std::string&)> work_tree;
};

/// True if these values cannot make the user's git, outside the jail, run or read anything new.
bool is_harmless(const std::string& key, const sys::Strings& values, const PathJudge& paths);

/// True for the keys of the user's own configuration that are brought into the jail.
bool is_preference(const std::string& key);

/// The value with any credential taken out; empty if the whole entry has to be dropped.
std::optional<std::string> without_credentials(const std::string& key, const std::string& value);

/// A configuration file without the credentials in its entries, headers and comments. An entry that
/// `keeps` accepts loses only those in URLs. A text that does not parse is returned as it is.
std::string valid_config_without_credentials(const std::string& text,
                                             bool (*keeps)(const std::string& key,
                                                           const std::string& value));

/// A configuration file as the command may see it. A text that does not parse is filtered line by
/// line.
std::string config_without_credentials(const std::string& text);

}  // namespace jail::git
