// The audit log of one run, which the supervisor writes; docs/formats.md describes its records.
// Much of what goes into it is untrusted text that the command chose.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>

#include "features/audit/redactor.h"
#include "features/audit/settings.h"
#include "features/audit/writer.h"
#include "supervisor/run_context.h"

namespace jail::audit {

/// A copy of the log that another feature makes from its file.
class Copy {
 public:
  virtual ~Copy() = default;
  /// Called after the last record. Returns why the copy is incomplete, or "".
  virtual std::string finish() = 0;
};

class Log : public plan::RunState {
 public:
  /// Closes the log of a run that has failed.
  ~Log() override;

  plan::Additions prepare(const std::shared_ptr<const plan::Plan>& plan) override;
  /// Opens the log, and writes the start record with the resolved policy. Throws if the log is
  /// required and cannot be written.
  void on_launch() override;
  /// Listens for programs, connections and files, before any process starts. Null without a log.
  std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context);
  /// Writes the last records, and puts the head of the chain into `outcome`.
  void finish(supervisor::Outcome& outcome) override;

  /// Any thread may call this. False if the log is required and has failed: the run is then about
  /// to end, and what the event describes must not happen.
  bool record(const Fields& event);
  /// Empty without a log.
  const std::string& path() const { return path_; }
  void attach(std::unique_ptr<Copy> copy) { copy_ = std::move(copy); }
  /// A copy has failed. Throws if the log is required, and otherwise tells the user.
  void fail(const std::string& problem);
  const Redactor& redactor() const { return redactor_; }
  Redactor& redactor() { return redactor_; }

 private:
  class Listener;

  const Audit& settings() const { return plan_->settings<Audit>(); }
  void open();
  void note_failure(const std::string& problem);
  void report_failure();

  std::shared_ptr<const plan::Plan> plan_;
  Redactor redactor_;
  std::string path_;
  std::unique_ptr<Copy> copy_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::mutex mutex_;  ///< Guards the members below.
  std::optional<Writer> writer_;
  sys::Loop* loop_ = nullptr;
  std::string failure_;   ///< Why the file or a copy could not be written.
  bool is_torn_ = false;  ///< The last line may be incomplete, so nothing can be chained to it.
  bool failure_reported_ = false;
};

/// Writes the whole log of a run that the org policy has refused.
void log_refusal(const plan::PartialPlan& plan, const char* reason);

/// Records another feature's event. Throws if the log is required and has failed.
void record(const supervisor::RunContext& context, const Fields& event);
/// A command line as it may go into an event: without any secret.
sys::Strings redacted(const supervisor::RunContext& context, const sys::Strings& argv);

}  // namespace jail::audit
