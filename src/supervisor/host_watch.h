// Follows the user's own changes to the host's files during a run. An editor or git replaces a file
// by renaming another over it, and the kernel then drops the mount that masks it, so the supervisor
// mounts that again. The command can cause events too, but an event only triggers a check.
#pragma once

#include <functional>
#include <vector>

#include "sandbox/jail.h"
#include "sys/folder_watch.h"

namespace jail::supervisor {

class HostWatch {
 public:
  using Observer = std::function<void()>;

  HostWatch(sys::Loop& loop, const sandbox::Jail& jail);

  /// Also watches these folders of the host's, for writes too, and calls `observer` at each check.
  void subscribe(const sys::Strings& folders, Observer observer);
  /// Throws sys::Error if a mask cannot be renewed or an observer fails. That ends the run.
  void check();

  /// The user often edits a file while the job is suspended. So resume() calls check(), and then
  /// each of these observers.
  void before_resume(Observer observer) { resume_observers_.push_back(std::move(observer)); }
  void resume();
  /// granted() calls these observers. Call it once a new folder is mounted and in
  /// RunContext::current_plan.
  void after_grant(Observer observer) { grant_observers_.push_back(std::move(observer)); }
  void granted() const;

 private:
  const sandbox::Jail& jail_;
  sys::Strings masked_folders_;
  sys::Strings host_folders_;
  std::vector<Observer> observers_;
  std::vector<Observer> resume_observers_;
  std::vector<Observer> grant_observers_;
  sys::FolderWatch watch_;
};

}  // namespace jail::supervisor
