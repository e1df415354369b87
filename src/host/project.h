// Finds the project folder of a run and its git repository. It runs in the supervisor and in
// subcommands outside the jail. git's pointer files, such as .git and gitdir, are untrusted: a
// command can write them.
#pragma once

#include <optional>
#include <string>

#include "host/user.h"
#include "sys/text.h"

namespace jail::host {

/// Where a work tree's git data is. Both paths are free of links.
struct Repository {
  std::string git_dir;     ///< This work tree's own files: HEAD, index.
  std::string common_dir;  ///< Shared by all work trees: objects, refs, config, hooks.
};

struct Project {
  sys::Resolved root;
  std::optional<Repository> repository;
  std::string directory;  ///< Where the command starts.

  /// The path that identifies the project. It is the same for all of a repository's work trees.
  std::string identity() const;
};

/// The project for a run: `chosen` if given, else the git work tree around the current directory,
/// else that directory. Empty if granting it would expose the home or a shared system folder.
/// `directory`, which is free of links, replaces the current directory unless it is empty.
std::optional<Project> find_project(const User& user, const std::string& chosen,
                                    const std::string& directory = "");
/// As find_project(), but throws if there is none.
Project require_project(const User& user, const std::string& chosen);

/// The repository of the work tree at `root`. A command can write a `.git` file that points
/// anywhere, so one counts only if the place it names points back.
std::optional<Repository> repository_of(const std::string& root);

/// The nearest folder above `path` that has a .git, but none above `project`.
std::string work_tree_of(const std::string& path, const std::string& project);

/// The .git files of the repository's linked work trees, wherever they still point back.
sys::Strings work_tree_pointers(const std::string& common_dir);

/// Who should own the files that jail makes in `project`: the user, or the project's owner if the
/// user is root.
Ids owner_of(const User& user, const std::string& project);

}  // namespace jail::host
