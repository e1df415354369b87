// Tells which paths are guarded: those that the profile's patterns name, git's own in every
// repository, and what those lead to. It runs in the supervisor and in subcommands outside the
// jail. Paths are absolute and free of links, here and throughout guard/, but a command chose them.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "features/changes/guard/guarding.h"
#include "host/project.h"
#include "policy/pattern.h"

namespace jail::changes::guard {

/// How a change to a file is judged.
enum class Role {
  plain,      ///< By its whole content.
  config,     ///< git's configuration: key by key.
  pointer,    ///< A .git file or link: by where it leads.
  commondir,  ///< git's file of that name, which has one right content.
  sequencer,  ///< The rest of a rebase or cherry-pick: by whether it would start a program.
  masked,     ///< A secret file's masked copy: no change is harmless.
};

/// A guarded file, or git's configuration, names another path.
struct Reference {
  std::string path;
  std::string origin;
  /// Empty if `path` is guarded in its own right, and only has to stay where it is.
  std::optional<Role> role;
};

/// The git directory that has the configuration for `git_dir`: the one above "worktrees" for a
/// linked work tree, or else `git_dir` itself.
std::string common_dir_by_name(const std::string& git_dir);

/// Names are compared without regard to case, since the filesystem may do so.
class Rules {
 public:
  enum class Type { file, link, folder };

  /// The project and its repository are the first roots. `project` may be empty.
  Rules(const host::Project& project, Guarding guarding);

  const host::Project& project() const { return project_; }
  const Guarding& guarding() const { return guarding_; }
  /// "" outside a repository.
  std::string common_dir() const;

  /// A root is a folder that the command can write. Patterns count from the project, and elsewhere
  /// from the outermost root.
  void add_root(const std::string& folder);
  const sys::Strings& roots() const { return roots_; }
  /// "" for a path outside them all.
  std::string root_of(const std::string& path) const;
  /// True for a path beneath a root, which a command could replace.
  bool holds(const std::string& path) const;
  /// A root, or a folder in one, has been renamed.
  void move(const std::string& from, const std::string& to);

  /// Empty unless something of this type would be guarded at `path`.
  std::optional<Role> role_of(const std::string& path, Type type) const;
  /// A cheap first test: false if no pattern could match `path`.
  bool may_be_guarded(const std::string& path) const;
  bool may_be_guarded_name(const std::string& name) const;
  /// True for a path at or beneath a folder of Guarding::skip.
  bool is_in_dependencies(const std::string& path) const;
  /// True if this name is part of what makes a path beneath it guarded, as .github is.
  bool leads_to_guarded(const std::string& path) const;
  /// True if `folder` holds one end of a Reference and not the other.
  bool splits_reference(const std::string& folder) const;
  /// False if it is known already, or cannot matter.
  bool add(Reference reference);

  /// git takes any folder with the right entries for a repository, whatever its name.
  bool is_git_dir(const std::string& folder) const;
  /// The innermost git directory that `path` lies beneath, or "".
  std::string git_dir_around(const std::string& path) const;
  /// True if making `path` would turn its folder into a git directory.
  bool completes_git_dir(const std::string& path) const;
  /// Treats `folder` as a git directory ahead of time, or no longer.
  void assume_git_dir(const std::string& folder, bool assumes = true);

  /// Shell patterns, one of which matches some name in each guarded path but a link's.
  sys::Strings telltale_names() const;

 private:
  std::optional<Role> role_in_git(const std::string& path, const std::string& root,
                                  Type type) const;

  host::Project project_;
  Guarding guarding_;
  std::vector<policy::PathPattern> guard_;
  std::vector<policy::PathPattern> unguard_;
  sys::Strings roots_;
  std::multimap<std::string, Reference> references_;  ///< By the case-folded path.
  std::set<std::string> assumed_;
};

}  // namespace jail::changes::guard
