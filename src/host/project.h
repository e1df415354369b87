#pragma once

#include <optional>
#include <string>

#include "host/user.h"
#include "sys/text.h"

namespace jail::host {

/// Where a work tree's git data is. Both paths are free of links.
struct Repository {
  std::string git_dir;     ///< This work tree's own: HEAD, index.
  std::string common_dir;  ///< Shared by all work trees: objects, refs, config, hooks.
};

struct Project {
  sys::Resolved root;
  std::optional<Repository> repository;
  std::string directory;  ///< Where the command starts.

  /// The path that all of a repository's work trees have in common.
  std::string identity() const;
};

/// The project for a run: `chosen` if given, else the git work tree around the current directory,
/// else that directory. Empty where that would give away the home or a shared system folder.
/// `directory`, which is free of links, stands in for the current directory unless it is empty.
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

/// Whose the files are that jail makes in `project`: the user's, but for root its owner's.
Ids owner_of(const User& user, const std::string& project);

}  // namespace jail::host
