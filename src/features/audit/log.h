#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "features/audit/redactor.h"
#include "features/audit/writer.h"

namespace jail::sys {
class Loop;
}

namespace jail::plan {
struct Plan;
}
namespace jail::supervisor {
class RunningFeature;
struct Outcome;
struct RunContext;
}  // namespace jail::supervisor

namespace jail::audit {

/// The audit log of one run. docs/audit.md describes its records.
class Log {
 public:
  explicit Log(const plan::Plan& plan) : plan_(plan) {}
  /// Closes the log of a run that has failed.
  ~Log();

  /// Opens the log with the resolved policy. Throws if it is required and cannot be written.
  void begin();
  /// Listens for programs, connections and files, before any process starts. Null without a log.
  std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context);
  /// From any thread. False if the log is required and has failed: the run is then about to end,
  /// and what the event describes must not happen.
  bool record(const Fields& event);
  /// For whatever may hold a secret, such as a command line, before it goes into an event.
  const Redactor& redactor() const { return redactor_; }
  /// Writes the last records, and puts the head of the chain into `outcome`.
  void finish(supervisor::Outcome& outcome);

 private:
  class Listener;

  void open();
  void report_failure();

  const plan::Plan& plan_;
  Redactor redactor_;
  std::string folder_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::mutex mutex_;  ///< For all that follows.
  std::optional<Writer> writer_;
  sys::Loop* loop_ = nullptr;
  std::string failure_;
  bool failure_reported_ = false;
};

}  // namespace jail::audit
