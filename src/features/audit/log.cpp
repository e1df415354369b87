#include "features/audit/log.h"

#include <sys/wait.h>

#include "features/audit/store.h"
#include "host/state.h"
#include "plan/explanation.h"
#include "supervisor/outcome.h"
#include "sys/exit_code.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::audit {
namespace {

constexpr const char* kSyslogFailed = "syslog does not take its records";

/// True for a variable whose value need not be redacted. Redacting the terminal's type or a
/// toolchain's folder would only make the log harder to read.
bool is_public(const policy::Sourced<policy::Variable>& entry) {
  const auto& [variable, origin] = entry;
  const bool is_ours = origin.source == "jail" || origin.source.starts_with("built-in ");
  return is_ours && !names_a_secret(variable.name) &&
         (origin.source == "jail" || origin.source == "built-in base" ||
          variable.value.starts_with('/'));
}

Redactor redactor_for(const plan::PartialPlan& plan,
                      const policy::List<policy::Variable>& environment) {
  Redactor redactor{plan::Redactor(plan)};
  for (const auto& entry : environment) {
    if (!is_public(entry)) redactor.add(entry.value.name, entry.value.value);
  }
  // The user's own shell may have expanded one of these variables on the command line.
  for (const auto& [name, value] : plan.user.environment) {
    if (names_a_secret(name) && !value.starts_with('/')) redactor.add(name, value);
  }
  for (const auto& secret : plan.total.secrets) redactor.add(secret.name, secret.value);
  return redactor;
}

Fields policy_of(const plan::Plan& plan, const Redactor& redactor) {
  Fields policy;
  policy.list("profiles", plan.policy.profiles);
  const plan::Explanation explanation(plan);
  for (const auto& section : explanation.sections()) {
    std::vector<Fields> rows(section.rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      const plan::Row& row = section.rows[i];
      const bool may_quote = section.heading.key != "files";
      rows[i]
          .text(section.heading.kind_key, row.kind)
          .text(section.heading.subject_key, may_quote ? redactor.clean(row.subject) : row.subject)
          .text("origin", row.origin);
    }
    if (!rows.empty()) policy.objects(section.heading.key, rows);
  }
  return policy;
}

Fields start_record(const plan::PartialPlan& plan, const sys::Strings& argv, const Fields& policy) {
  Event start("start");
  start.number("version", kFormatVersion)
      .text("session", plan.session)
      .text("user", plan.user.account.name)
      .text("project", plan.paths.project())
      .list("argv", argv)
      .object("policy", policy);
  return start;
}

std::string path_for(const plan::PartialPlan& plan) {
  // A service's log must not be listed as the project's latest.
  const std::string project = plan.request.side_jail ? "service" : plan.paths.project();
  return sys::join_path(log_folder(sys::resolve(plan.user.state).real),
                        log_name(project, plan.session));
}

/// Returns why syslog cannot be reached, or "".
std::string open_writer(const plan::PartialPlan& plan, const std::string& path,
                        std::optional<Writer>& writer) {
  const Audit& rules = plan.settings<Audit>();
  const sys::Fd folder = host::open_state(plan.user, sys::parent_of(path));
  writer.emplace(create_log(folder.get(), sys::name_of(path)), rules.max_megabytes.value << 20);
  try {
    if (!rules.syslog.value.empty())
      writer->copy_to(Syslog(rules.syslog.value, plan.session, rules.required.value));
    return "";
  } catch (const sys::Error& error) {
    return error.what();
  }
}

}  // namespace

void log_refusal(const plan::PartialPlan& plan, const char* reason) {
  if (!plan.settings<Audit>().is_on()) return;
  policy::List<policy::Variable> given;
  for (const auto& [key, value] : plan.request.options) {
    if (key == "env.set") given.push_back({{value.key, value.text}, value.origin});
  }
  const Redactor redactor = redactor_for(plan, given);
  std::optional<Writer> writer;
  const std::string problem = open_writer(plan, path_for(plan), writer);
  if (!writer) return;
  writer->record(start_record(plan, redactor.clean(plan.request.argv), {}));
  writer->record(Event("refused").text("reason", redactor.clean(reason)).flag("allowed", false));
  writer->close(Event("exit").number("exit_code", kCannotStart).number("duration_ms", 0));
  if (!problem.empty()) throw sys::Error(problem);
}

Log::~Log() {
  supervisor::Outcome failed{.status = W_EXITCODE(kCannotStart, 0)};
  failure_reported_ = true;  // The error that ended the run is reported instead.
  finish(failed);
}

void Log::open() {
  redactor_ = redactor_for(*plan_, plan_->spec.environment);
  const std::string path = path_for(*plan_);
  failure_ = open_writer(*plan_, path, writer_);
  path_ = path;
  record(start_record(*plan_, redactor_.clean(plan_->spec.argv), policy_of(*plan_, redactor_)));
}

plan::Additions Log::prepare(const std::shared_ptr<const plan::Plan>& plan) {
  plan_ = plan;
  return {};
}

void Log::on_launch() {
  started_ = std::chrono::steady_clock::now();
  if (!settings().is_on() || plan_->request.bare) return;
  try {
    open();
  } catch (const sys::Error& error) {
    failure_ = error.what();
  }
  report_failure();
}

/// The caller holds the mutex.
void Log::note_failure(const std::string& problem) {
  if (problem.empty() || problem == failure_) return;
  if (!failure_.empty()) {
    if (settings().required.value) return;
    failure_reported_ = false;
  }
  failure_ = problem;
  if (loop_ != nullptr) loop_->post([this] { report_failure(); });
}

void Log::fail(const std::string& problem) {
  {
    const std::lock_guard lock(mutex_);
    note_failure(problem);
  }
  report_failure();
}

void Log::report_failure() {
  const std::lock_guard lock(mutex_);
  if (failure_.empty() || std::exchange(failure_reported_, true)) return;
  const auto& [required, origin] = settings().required;
  if (required) {
    throw sys::Error(sys::format("the run was stopped, as {} requires the audit log: {}",
                                 origin.str(), failure_),
                     is_torn_ ? "free some space, or fix the cause above"
                              : "fix the cause above, or ask its administrator");
  }
  terminal::print_notice(
      terminal::Tone::error, "this run is not fully logged: " + failure_,
      is_torn_ || !writer_
          ? sys::Strings{"to run without a log, set audit.enabled = false in a profile"}
          : sys::Strings());
}

bool Log::record(const Fields& event) {
  const std::lock_guard lock(mutex_);
  try {
    if (writer_ && !is_torn_) writer_->record(event);
  } catch (const sys::Error& error) {
    is_torn_ = true;
    note_failure(error.what());
  }
  if (writer_ && writer_->missed_by_syslog() > 0 && settings().required.value)
    note_failure(kSyslogFailed);
  return failure_.empty() || !settings().required.value;
}

void Log::finish(supervisor::Outcome& outcome) {
  if (!writer_) return;
  for (const auto& [path, change] : outcome.changed_files)
    record(Event("file").text("path", path).text("change", change));
  for (const auto& path : outcome.held_paths) record(Event("held").text("path", path));
  if (!outcome.limit_hit.empty()) record(Event("limit").text("limit", outcome.limit_hit));
  Event exit("exit");
  exit.number("exit_code", outcome.exit_code());
  if (WIFSIGNALED(outcome.status)) exit.number("signal", WTERMSIG(outcome.status));
  const auto elapsed = std::chrono::steady_clock::now() - started_;
  exit.number("duration_ms", elapsed / std::chrono::milliseconds(1));
  try {
    if (!is_torn_) writer_->close(exit);
  } catch (const sys::Error& error) {
    is_torn_ = true;
    note_failure(error.what());
  }
  outcome.log_head = writer_->head();
  if (const uint64_t missed = writer_->missed_by_syslog(); missed > 0) {
    if (settings().required.value) note_failure(kSyslogFailed);
    terminal::print_notice(
        terminal::Tone::error, sys::format("syslog missed {} audit records", missed),
        {"check that the syslog daemon is running; `jail log` shows the local log"});
  }
  if (copy_) note_failure(copy_->finish());
  try {
    report_failure();
  } catch (const sys::Error& error) {
    terminal::print_notice(error);
    outcome.status = W_EXITCODE(kCannotStart, 0);
  }
  writer_.reset();
  prune_logs(sys::parent_of(path_), settings().keep_days.value);
}

void record(const supervisor::RunContext& context, const Fields& event) {
  if (!context.find<Log>()->record(event)) throw sys::Error("the audit log cannot be written");
}

sys::Strings redacted(const supervisor::RunContext& context, const sys::Strings& argv) {
  return context.find<Log>()->redactor().clean(argv);
}

}  // namespace jail::audit
