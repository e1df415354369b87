// Locates, opens and locks jail's state folder, which holds what is kept between runs;
// docs/formats.md describes the layout. The supervisor and subcommands outside the jail use it. The
// folder is hidden from every command, so jail trusts its own records there.
#pragma once

#include <string>

#include <vector>
#include "host/user.h"
#include "sys/fd.h"

namespace jail::host {

/// The folder for everything that belongs to the project or repository at `path`. Free of links;
/// it need not exist yet. It follows the project when that is renamed. The answer never changes
/// within a process, so a run keeps its state whatever becomes of `path`.
std::string project_state(const User& user, const std::string& path);
/// The paths at which jail has seen that project, in order. The last is `path`.
std::vector<std::string> paths_of_project(const User& user, const std::string& path);
/// A file name that stands for `path`.
std::string project_state_name(const std::string& path);

/// The folder in which each run with `--isolation landlock` has its temporary folder. Free of
/// links.
std::string scratch_folder(const User& user);

/// Opens `folder`, which lies in the state folder, and creates it if need be. Throws if the state
/// has the format of a later version of jail.
sys::Fd open_state(const User& user, const std::string& folder);

/// Where jail notes the paths outside projects that runs have been allowed to write. Each has an
/// empty file there, named by project_state_name(), whose time is that of the first such run.
std::string write_grants_folder(const User& user);
void record_write_grant(const User& user, const std::string& real_path);

/// Holds an exclusive lock on a directory for as long as the result is open.
sys::Fd lock_directory(int dir);

/// Trust in a project's .jail.toml is pinned to the project, its path and the file's content.
/// It ends when the project is renamed, since a relative path in the file may then lead elsewhere.
bool is_trusted(const User& user, const std::string& project, const std::string& content);
void record_trust(const User& user, const std::string& project, const std::string& content);
/// Returns false if the project was not trusted.
bool revoke_trust(const User& user, const std::string& project);

}  // namespace jail::host
