// Records the project before and after a run for `jail undo`, and reports the changes. The
// supervisor runs it, and this feature's subcommands share its functions. The project's files are
// not trusted.
#pragma once

#include "features/changes/undo/recording.h"
#include "plan/plan.h"
#include "sandbox/monitor/handler.h"
#include "supervisor/outcome.h"

namespace jail::changes {

/// Records the project around one run, for `jail undo`.
class UndoPoint {
 public:
  static bool is_wanted(const plan::Plan& plan);
  explicit UndoPoint(const plan::Plan& plan);

  using Write = sandbox::monitor::Write;
  void add_root(const std::string&) {}
  void move_root(const std::string&, const std::string&) {}
  void before(const Write&) {}
  void after(const Write&, bool) {}
  void replace(const std::string&, bool, const std::function<void()>& change) { change(); }
  std::string unrecorded_folder(const std::string&) { return ""; }
  sandbox::monitor::WriteHandler::Wait next_wait() { return {}; }
  void catch_up(bool) {}

  /// After the guard has settled. Sums the changes up.
  void finish(supervisor::Outcome& outcome);

 private:
  const plan::Plan& plan_;
  std::optional<undo::Recording> recording_;
};

undo::Label label_of(const plan::PartialPlan& plan);
undo::Launch launch_of(const plan::PartialPlan& plan);
undo::ScanRules scan_rules_of(const plan::PartialPlan& plan);

/// "2 files changed, 1 added, and git's records"; also fills Outcome::changed_files.
std::string summarize(const host::Project& project, const undo::Changes& changes,
                      supervisor::Outcome& outcome);
void report_left_out(const plan::PartialPlan& plan, const sys::Strings& paths);
void report_left_out(const sys::Strings& names, uint64_t budget);

/// Finishes what was cut short in this project: a recording, an undo or an apply.
void recover_records(const host::User& user, const host::Project& project);
void report_recovered(const undo::Recovered& recovered);

}  // namespace jail::changes
