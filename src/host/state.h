#pragma once

#include <string>

#include "host/user.h"
#include "sys/fd.h"

/// What jail keeps between runs. docs/state.md describes the layout.
namespace jail::host {

/// The folder for everything that belongs to the project or repository at `path`. Free of links;
/// it need not exist yet.
std::string project_state(const User& user, const std::string& path);
/// The last part of that path.
std::string project_state_name(const std::string& path);

/// Where each run at the level `landlock` has a folder for as long as it lasts. Free of links.
std::string scratch_folder(const User& user);

/// Opens `folder`, which lies in the state folder, making it if need be. Throws if the state
/// belongs to a later format.
sys::Fd open_state(const User& user, const std::string& folder);

/// Holds an exclusive lock on a directory for as long as the result is open.
sys::Fd lock_directory(int dir);

/// Trust in a project's .jail.toml is pinned to its path and its content.
bool is_trusted(const User& user, const std::string& project, const std::string& content);
void record_trust(const User& user, const std::string& project, const std::string& content);
/// False if there was none.
bool revoke_trust(const User& user, const std::string& project);

}  // namespace jail::host
