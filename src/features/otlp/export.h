// Starts the exporter for a log and follows its progress, in the supervisor. What the exporter
// reports may quote the collector, and is escaped when it is printed.
#pragma once

#include "features/audit/log.h"
#include "features/otlp/protocol.h"
#include "supervisor/child_process.h"

namespace jail::otlp {

class Export final : public audit::Copy {
 public:
  /// Reads the token, which may run a program. Throws sys::Error.
  Export(const plan::PartialPlan& plan, const std::string& log);

  /// Readable when take_progress() would not wait.
  int fd() const { return channel_.fd(); }
  void take_progress(ipc::Timeout timeout = {});
  bool has_ended() const { return has_ended_; }
  const std::string& problem() const { return problem_; }

  std::string finish() override;

 private:
  std::string url_;
  bool is_required_;
  ExporterChannel channel_;
  std::optional<supervisor::ChildProcess> process_;
  bool has_ended_ = false;
  std::string problem_;
};

/// Fills in the authorities and the company's proxy for `order.url`. `ca_files` are further
/// authorities of the user's.
void add_route(const plan::PartialPlan& plan, Order& order, const sys::Strings& ca_files = {});

}  // namespace jail::otlp
