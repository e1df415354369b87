// The guard of one run. It keeps the command from planting files that programs outside the jail run
// by themselves, such as git hooks; judge.h says what is harmless. It runs in the supervisor, and
// decides the writes that the write monitor asks about. Those, and all of the project, are
// untrusted.
#pragma once

#include <chrono>

#include "features/changes/guard/bystanders.h"
#include "features/changes/guard/git_dir_lock.h"
#include "features/changes/guard/mount_point.h"
#include "features/changes/guard/shadows.h"
#include "plan/plan.h"
#include "sandbox/monitor/protocol.h"

namespace jail::changes::guard {

/// All paths are the host's, as they are now. No two methods may be called at once.
class Guard {
 public:
  using Write = sandbox::monitor::Write;
  using Question = sandbox::monitor::Question;
  using Verdict = sandbox::monitor::Verdict;

  /// `mounter` is empty in a jail without mounts.
  Guard(const plan::Plan& plan, Mounter mounter, Recorder record);

  /// The command can write this file or folder of the host's.
  void add_root(const std::string& path);
  /// The user or the command has renamed a folder.
  void move(const std::string& from, const std::string& to);
  /// Call this before the command starts, and when something has changed in config_folders(). It
  /// covers the credentials in git's configuration, and keeps the command's edits of masked files
  /// in its view.
  void check_configs();
  sys::Strings config_folders() const;

  /// The writes that the monitor must ask about; empty if that has not changed since the last call.
  std::optional<sandbox::monitor::Interest> take_interest();
  /// Empty for a write that is not guarded. Throws sys::Error with the errno for one that fails.
  std::optional<Verdict> decide(const Write& write, const Question& question);
  /// Call this after a write that decide() has let through has succeeded.
  void note(const Write& write);
  /// Call this once the write has been made, has failed, or is not to be made.
  void end_write() { git_dir_lock_.release(); }

  /// Milliseconds until catch_up() is due if nothing happens; -1 for never.
  int timeout() const;
  void catch_up(bool is_idle);

  /// After the run's last process has died.
  Settlement finish();

  /// The paths beneath `folder` at which the host has the command's version until the run ends.
  sys::Strings shadowed_in_place(const std::string& folder) const {
    return run_.run().is_in_place ? shadows_.paths_in(folder) : sys::Strings();
  }

 private:
  using Type = Rules::Type;
  using Entry = sandbox::monitor::Entry;

  // guard.cpp
  void restore_upstreams();
  void check_config(const std::string& path);
  void take_over_config(const std::string& path);
  bool is_hidden(const std::string& path) const;
  std::optional<Verdict> spare_bystanders(const Write& write, const Question& question);
  std::optional<Verdict> await_config_lock(const Write& write, const Question& question);
  void claim_pid_file(const std::string& path);
  [[noreturn]] void refuse(int error, const std::string& why);

  // file_writes.cpp
  /// The role of what is at `path`, or else of a `made` thing there.
  std::optional<Role> role_at(const std::string& path, const Entry& entry, Type made);
  std::optional<Verdict> change_file(const Write& write, const Question& question);
  std::optional<Verdict> give_name(const Write& write, const Question& question);
  void keep_hidden(const Write& write, const Question& question);
  void require_own(const std::string& path, const Entry& entry);

  // folder_writes.cpp
  std::optional<Verdict> change_folder(const Write& write, const Question& question);
  std::optional<Verdict> rename_folder(const Write& write);
  /// True if what lies beneath `folder` is guarded because of where that is.
  bool is_sensitive(const std::string& folder) const;
  bool is_own_git_dir(const std::string& folder) const;
  /// Notes the guarded files and pid files in an unguarded folder that is about to be renamed.
  void before_move(const std::string& folder);
  /// Checks a folder that the write would turn into a git directory.
  void admit_git_dir(const std::string& folder);

  const plan::Plan& plan_;
  RunFolder run_;
  Judge judge_;
  Rules& rules_;
  Settlement result_;
  std::set<std::string> configs_;
  std::map<std::string, MountPoint> seen_configs_;
  MaskedFiles masked_;
  std::unique_ptr<View> view_;
  Recorder record_;
  Shadows shadows_;
  PidFiles pid_files_;
  GitDirLock git_dir_lock_;
  std::set<std::string> own_locks_;
  bool has_written_ = false;
  bool has_made_objects_ = false;
  bool has_told_interest_ = false;
  int idle_rounds_ = 0;
  std::chrono::steady_clock::time_point next_poll_;
};

}  // namespace jail::changes::guard
