// Records one run for `jail undo`, from the writes that the monitor reports, and sums its changes
// up. The supervisor runs it, and this feature's subcommands share its functions. The paths and the
// files are not trusted.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "features/changes/undo/git_recorder.h"
#include "features/changes/undo/recorder.h"
#include "features/changes/undo/recording.h"
#include "plan/plan.h"
#include "sandbox/monitor/handler.h"
#include "supervisor/outcome.h"

namespace jail::changes {

/// It stores nothing until the command writes. No two methods may be called at once, and all paths
/// are the host's.
class UndoPoint {
 public:
  using Write = sandbox::monitor::Write;

  static bool is_wanted(const plan::Plan& plan);
  /// Both must outlive this.
  UndoPoint(const plan::Plan& plan, undo::CacheMarkers& markers);
  UndoPoint(const UndoPoint&) = delete;
  UndoPoint& operator=(const UndoPoint&) = delete;

  /// The command can write this file or folder from now on. Roots may nest.
  void add_root(const std::string& path);
  /// The user has renamed a root.
  void move_root(const std::string& from, const std::string& to);

  /// Call this before a write, while the command is blocked. Throws with ENOSPC if the old content
  /// cannot be kept. See Recorder::before() for `shadowed`.
  void before(const Write& write, const sys::Strings& shadowed);
  /// Call this after each before() that returns, and after a write that has only created a name.
  void after(const Write& write, bool succeeded);
  /// Calls `change`, with which the guard itself changes `path` for the command. `was_missing` says
  /// that what stands there is only a placeholder. It throws as before() does.
  void replace(const std::string& path, bool was_missing, const std::function<void()>& change);
  /// Call this before a write that may touch a guarded file. If a run without mounts is going on,
  /// the host has that run's unreviewed versions of guarded files, and an undo of this run must not
  /// restore them.
  void note_unreviewed();

  /// The skipped folder around `path`, or "". Notes that the command writes there.
  std::string unrecorded_folder(const std::string& path);

  sandbox::monitor::WriteHandler::Wait next_wait();
  void catch_up(bool is_idle);

  /// Saves the record and prints a summary. Call it after the guard has finished.
  void finish(supervisor::Outcome& outcome);

 private:
  int run_folder();
  undo::Archive open_archive() const;
  void start_git_recorder();
  void save_record();
  void on_loss(const std::string& path, const sys::Error& cause);
  void report_losses() const;
  /// Names the skipped folders that were written, for a run that leaves no record.
  void report_unrecorded() const;
  sys::Strings show(const sys::Strings& paths) const;

  const plan::Plan& plan_;
  host::Project project_;  ///< Under today's name. Its root is "" if the run has none.
  undo::Record record_;
  undo::SkippedFolders skipped_;
  undo::Recorder recorder_;
  std::optional<undo::GitRecorder> git_recorder_;
  std::optional<undo::Recording> recording_;
  std::set<std::string> unkept_;  ///< The paths whose old content could not be kept.
};

undo::Label label_of(const plan::PartialPlan& plan);
undo::Launch launch_of(const plan::PartialPlan& plan);
undo::ScanRules scan_rules_of(const plan::PartialPlan& plan);

/// Returns a summary such as "2 files changed, 1 added, and git's records", and moves the paths to
/// Outcome::changed_files.
std::string summarize(const host::Project& project, undo::Changes changes,
                      supervisor::Outcome& outcome, bool has_git_changes = false);

/// Finishes what was cut short in this project: a recording, an undo or an apply.
void recover_records(const host::User& user, const host::Project& project);
void report_recovered(const undo::Recovered& recovered);

}  // namespace jail::changes
