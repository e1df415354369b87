// Looks after the user's files through one run, in the supervisor. It answers the write monitor:
// the guard decides each write, and undo records it. Or it puts the project beneath a draft. The
// writes and the project's files are not trusted.
#pragma once

#include <memory>
#include <optional>

#include "features/changes/drafting.h"
#include "features/changes/guard/guard.h"
#include "features/changes/hard_links.h"
#include "features/changes/roots.h"
#include "features/changes/undo_point.h"
#include "sandbox/monitor/handler.h"
#include "supervisor/run_context.h"

namespace jail::changes {

class Protection : public plan::RunState, private sandbox::monitor::WriteHandler {
 public:
  /// First finishes the guard's work, the undo records and the drafts that killed runs have left.
  explicit Protection(const plan::PartialPlan& plan);
  ~Protection() override;

  plan::Additions prepare(const std::shared_ptr<const plan::Plan>& plan) override;
  void on_launch() override;
  std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context);
  void finish(supervisor::Outcome& outcome) override;

 private:
  using Write = sandbox::monitor::Write;
  using Verdict = sandbox::monitor::Verdict;

  void add_folder(const std::string& path) override;
  Verdict decide(const sandbox::monitor::Question& question) override;
  std::string note(const sandbox::monitor::Result& result) override;
  Wait next_wait() override;
  void catch_up(bool is_idle) override;

  Drafting* drafting_of(const std::string& path);
  std::optional<Verdict> separate(const Write& write, const sandbox::monitor::Question& question);
  void make_guard();
  void follow_renames();
  void tell_interest();
  Write on_host(Write write) const;
  std::string unrecorded_folder(const std::string& path);
  void save_markers();
  void settle_guard(supervisor::Outcome& outcome);

  std::shared_ptr<const plan::Plan> plan_;
  const supervisor::RunContext* context_ = nullptr;  ///< While the jail runs.
  Roots roots_;
  HardLinks hard_links_;
  std::optional<undo::CacheMarkers> markers_;
  std::optional<UndoPoint> undo_point_;
  std::optional<guard::Guard> guard_;
  std::optional<Drafting> drafting_;
  std::optional<Drafting> unmonitored_;  ///< For the other folders whose writes no monitor sees.
};

}  // namespace jail::changes
