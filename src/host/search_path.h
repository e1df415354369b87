// Helpers for deciding what to grant or hide among the paths that PATH or a tool's configuration
// leads to. They run in the process that makes the plan. The user's environment is trusted, but
// nothing here checks whether a command could have written a path: HostPaths does.
#pragma once

#include <string>

#include "host/host_paths.h"

namespace jail::host {

bool has_entry(const std::string& folder, std::string_view name);

/// The paths that match a shell pattern, sorted.
sys::Strings expand_glob(const std::string& pattern);
/// The paths beneath `folder` that match a shell pattern, or `folder` itself for ".".
sys::Strings matching_paths(const std::string& folder, const std::string& pattern);

/// True for a folder that belongs to no single program, and so must not be granted as its
/// installation: the home and what is above it, the XDG folders, system folders such as /opt, and
/// whatever contains the project.
bool is_shared(const std::string& folder, const HostPaths& paths);

/// The absolute entries of the user's PATH, in order and without repeats.
sys::Strings path_entries(const User& user);

/// Hides exactly this file or folder.
void hide_path(policy::Rules& rules, const std::string& path, const policy::Origin& origin);

}  // namespace jail::host
