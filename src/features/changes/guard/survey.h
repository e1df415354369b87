// Finds the paths that are guarded only because something guarded leads to them: the targets of
// links, included configuration and core.hooksPath. It looks where the command is about to write,
// in the supervisor and in `jail apply`. The folders that it reads are untrusted.
#pragma once

#include <sys/stat.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "features/changes/guard/rules.h"

namespace jail::changes::guard {

/// Calls `visit` for everything beneath `folder`, and enters a folder if it returns true.
void visit_beneath(const std::string& folder,
                   const std::function<bool(const std::string&, Rules::Type)>& visit);

/// What the repository at `git_dir` would run or read for `work_tree`, by its configuration and the
/// user's. Each path is as it was written, made absolute.
sys::Strings named_by_config(const host::User& user, const std::string& git_dir,
                             const std::string& work_tree);

class Survey {
 public:
  /// What it finds is added to `rules`.
  Survey(const host::User& user, Rules& rules) : user_(user), rules_(rules) {}

  /// Adds the symlinks that the search for secrets has found, for the first look_along(). `links`
  /// must outlive this.
  void add_known_links(const sys::Strings& links) { links_ = links; }
  /// Looks at `folder` and each one above it, unless it has just done so. The first call also reads
  /// git's index, which knows the tracked links at any depth, and the folders nearest the project's
  /// top.
  void look_along(const std::string& folder);
  /// Guards what `path` leads to, and each link on the way.
  void follow(const std::string& path, const std::string& origin, Role role);
  /// `work_tree` is where a relative core.hooksPath starts.
  void look_at_git_dir(const std::string& git_dir, const std::string& work_tree);

  /// True if the file at `path`, which has several names, is guarded under another. Only a search
  /// of all roots can tell, so the first call that needs one makes it.
  bool has_guarded_name(const std::string& path);
  /// The command is about to give this file a second name, which is not guarded either.
  void note_link(const std::string& path);

  /// True once after each addition to the rules.
  bool take_news() { return std::exchange(has_news_, false); }

 private:
  using Clock = std::chrono::steady_clock;
  using Inode = std::pair<dev_t, ino_t>;

  void look_at(const std::string& folder);
  void look_at_entry(const std::string& path, Rules::Type type);
  void look_at_pointer(const std::string& path);
  void read_index();
  void look_near_top();
  void look_at_known_links();

  const host::User& user_;
  Rules& rules_;
  std::span<const std::string> links_;
  bool has_read_index_ = false;
  bool has_news_ = false;
  std::map<std::string, Clock::time_point> due_;
  std::optional<std::set<Inode>> guarded_inodes_;
  std::set<Inode> linked_inodes_;
};

}  // namespace jail::changes::guard
