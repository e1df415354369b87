#include "features/otlp/feature.h"

#include "features/audit/store.h"
#include "features/otlp/export.h"
#include "features/otlp/exporter.h"
#include "features/otlp/settings.h"
#include "host/search_path.h"
#include "plan/explanation.h"

namespace jail::otlp {
namespace {

/// Holds the command back until the collector has the start of a required log, and tells the log
/// when the exporter gives up.
class RunningExport final : public supervisor::RunningFeature {
 public:
  RunningExport(const supervisor::RunContext& context, audit::Log& log, Export& copy)
      : log_(log),
        export_(copy),
        is_required_(context.plan.settings<audit::Audit>().required.value),
        watch_(context.loop, copy.fd()) {
    watch_.when_readable([this] { read(); });
  }

  void when_ready(const sys::Callback& ready) override {
    if (!is_required_ || has_begun_) return ready();
    ready_ = ready;
  }

 private:
  void read() {
    export_.take_progress();
    if (export_.has_ended()) return log_.fail(export_.problem());
    watch_.when_readable([this] { read(); });
    has_begun_ = true;
    if (ready_) std::exchange(ready_, nullptr)();
  }

  audit::Log& log_;
  Export& export_;
  bool is_required_;
  bool has_begun_ = false;
  sys::Callback ready_;
  sys::Watch watch_;
};

void on_refusal(const plan::PartialPlan& plan, const char* /*reason*/) {
  if (plan.settings<Collector>().url.value.empty()) return;
  for (const auto& log : audit::list_logs(audit::log_folder(sys::resolve(plan.user.state).real))) {
    if (log.session != plan.session) continue;
    const std::string problem = Export(plan, log.path).finish();
    if (!problem.empty()) throw sys::Error(problem);
  }
}

/// Keeps the token's sources out of the jail.
plan::Contribution contribute(const plan::PartialPlan& plan) {
  plan::Contribution out;
  const auto& [token, origin] = plan.settings<Collector>().token;
  for (const auto& source : token.from) {
    if (!source.env.empty()) out.withheld_variables.push_back(source.env);
    if (source.file.empty()) continue;
    const sys::Resolved file = plan.paths.host_copy(source.file);
    if (file.kind == sys::Resolved::Kind::file) host::hide_path(out, file.real, origin);
  }
  return out;
}

void explain(const plan::Plan& plan, plan::Explanation& explanation) {
  const auto& [url, origin] = plan.settings<Collector>().url;
  if (!url.empty())
    explanation.under({"audit", "Audit log"}).push_back({"otlp", url, origin.str()});
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  if (context.plan.settings<Collector>().url.value.empty()) return nullptr;
  audit::Log& log = *context.find<audit::Log>();
  if (log.path().empty()) return nullptr;
  try {
    auto copy = std::make_unique<Export>(context.plan, log.path());
    Export& started = *copy;
    log.attach(std::move(copy));
    return std::make_unique<RunningExport>(context, log, started);
  } catch (const sys::Error& error) {
    if (error.code() == EINTR) throw;
    log.fail(error.what());
    return nullptr;
  }
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {{kExporterSubcommand, run_exporter, nullptr}};
  return kTable;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .on_refusal = on_refusal,
    .contribute = contribute,
    .explain = explain,
    .start = start,
    .subcommands = subcommands,
};

}  // namespace jail::otlp
