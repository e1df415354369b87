#pragma once

#include <functional>
#include <optional>
#include <string>

#include "git/config.h"

/// What is known about git's configuration keys.
namespace jail::git {

/// Judges the paths that a few keys hold. Each is given as it was written.
struct PathJudge {
  std::function<bool(const std::string&)> remote;     ///< git runs a local remote's hooks.
  std::function<bool(const std::string&)> work_tree;  ///< git writes files there.
};

/// True if the host's git can be given these values without running or reading anything new.
bool is_harmless(const std::string& key, const sys::Strings& values, const PathJudge& paths);

/// True for the keys of the user's own configuration that are brought into the jail.
bool is_preference(const std::string& key);

/// The value with any credential taken out; empty if the whole entry has to go.
std::optional<std::string> without_credentials(const std::string& key, const std::string& value);

/// A whole configuration, as the command may see it.
std::string config_without_credentials(const std::string& text);

}  // namespace jail::git
