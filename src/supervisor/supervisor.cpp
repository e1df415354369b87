#include "supervisor/supervisor.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "feature_table.h"
#include "host/state.h"
#include "host/write_times.h"
#include "net/egress.h"
#include "policy/install_hint.h"
#include "sandbox/jail.h"
#include "supervisor/home_lease.h"
#include "supervisor/job_control.h"
#include "supervisor/mount_points.h"
#include "supervisor/named_pipes.h"
#include "supervisor/notices.h"
#include "supervisor/session/session.h"
#include "sys/exit_code.h"
#include "sys/files.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::supervisor {
namespace {

using sandbox::Handle;

/// Makes the folders that the plan counts on, and returns the persistent home.
sys::Fd prepare_host(const plan::Plan& plan, int home_lease) {
  const plan::Facts& facts = plan.facts;
  for (const auto& folder : facts.to_create) sys::make_directories(folder);
  for (const auto& path : plan.total.filesystem.write)
    host::record_write_grant(plan.user, plan.paths.resolve(path.value).real);
  if (facts.host_ids != plan.user.account.ids)
    sandbox::Inheritance::give_pipes_to(facts.host_ids.uid, facts.host_ids.gid);
  if (facts.home_store.empty()) return {};
  sys::Fd home = host::open_state(plan.user, facts.home_store);
  const struct stat info = sys::stat_of(home.get());
  if (info.st_uid != facts.host_ids.uid) {
    sys::check(::fchownat(home.get(), "", facts.host_ids.uid, facts.host_ids.gid, AT_EMPTY_PATH),
               "hand over", facts.home_store);
  }
  // The last command may have removed its own home's permissions.
  if ((info.st_mode & S_IRWXU) != S_IRWXU) ::chmod(sys::proc_path(home.get()).c_str(), S_IRWXU);
  update_mount_points(plan.spec, home.get(), home_lease);
  return home;
}

/// Each tunnel takes two descriptors. The command keeps the caller's limit, since init was started
/// earlier.
void raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

std::unique_ptr<sandbox::Jail> begin_building(sandbox::Launcher& launcher, const plan::Plan& plan) {
  std::unique_ptr<sandbox::Jail> jail = launcher.jail_of(*plan.backend);
  jail->prepare(plan);
  jail->build(plan.spec);
  return jail;
}

using FeatureList = std::vector<std::unique_ptr<RunningFeature>>;

/// Empties the list while the session and the context still exist. It goes in reverse, since each
/// feature may use those that were started before it.
struct RunningFeatures {
  ~RunningFeatures() {
    for (auto feature = list.rbegin(); feature != list.rend(); ++feature) feature->reset();
  }
  void add(std::unique_ptr<RunningFeature> feature) {
    if (feature) list.push_back(std::move(feature));
  }

  FeatureList& list;
};

class Supervisor {
 public:
  Supervisor(const plan::Plan& plan, const Launch& launch)
      : plan_(plan),
        launch_(launch),
        detachment_(launch.options.detachment),
        write_times_(plan.user),
        home_lease_(lease_home(plan.user, plan.facts.home_store)),
        home_(prepare_host(plan, home_lease_.get())),
        signals_(relayed_signals()),
        owned_jail_(begin_building(launch.launcher, plan)),
        jail_(*owned_jail_),
        control_socket_(launch.listing != nullptr ? launch.listing->open(plan) : sys::Fd()),
        egress_(loop_, plan.total.network,
                plan.backend->can().own_network ? std::bind_front(&sandbox::Jail::socket, &jail_)
                                                : net::SocketSource()),
        control_watch_(loop_, jail_.control().fd()) {}

  Outcome run(std::shared_ptr<const plan::Plan>& current, const plan::RunStates& states) {
    raise_descriptor_limit();
    if (!plan_.request.bare) begin_write_times();
    for (const auto& state : states) {
      if (state) state->on_launch();
    }
    jail_.await_ready();

    if (!home_) home_ = jail_.take(Handle::ephemeral_home);
    JobControl::Terminal terminal{jail_.take(Handle::terminal), plan_.policy.clipboard.value};
    if (detachment_ != nullptr) terminal.detached = detachment_->size();
    JobControl& job =
        job_.emplace(loop_, jail_.control(), signals_, launch_.inherited, std::move(terminal));
    const sys::Fd run_folder = jail_.take(Handle::run_folder);
    HostWatch host_watch(loop_, jail_);
    sandbox::SeccompListener calls(
        jail_.take(Handle::seccomp_listener), jail_.take(Handle::write_monitor),
        jail_.decider(loop_, egress_),
        [this](const sys::Error& error) { loop_.post([error] { throw sys::Error(error); }); });

    FeatureList features;
    RunContext context{plan_,      current,          loop_,       jail_,  egress_, job, calls,
                       host_watch, run_folder.get(), home_.get(), states, features};
    egress_.notify_with([&context](const std::string& text, const sys::Strings& details) {
      context.print_notice(text, details);
    });
    egress_.serve_proxy(context.listen(sys::name_of(policy::kProxySocket)));
    Session session(context, launch_.listing, detachment_, std::move(control_socket_));
    session_ = context.session = &session;
    RunningFeatures running{features};
    return serve(context, running);
  }

 private:
  Outcome serve(const RunContext& context, RunningFeatures& running) {
    write_times_.await_tick();
    for (const Feature* feature : features()) {
      if (feature->start != nullptr) running.add(feature->start(context));
    }
    if (launch_.options.start) running.add(launch_.options.start(context));
    jail_.populate(home_.get());
    context.job.before_resume([&] { context.host_watch.resume(); });
    context.host_watch.check();
    launch_.inherited.release_streams();
    start_when_ready(running.list);
    control_watch_.when_readable([this] { read_control(); });
    loop_.run();

    jail_.end();
    context.calls.finish();
    write_times_.end();
    ::futimens(home_lease_.get(), nullptr);  // For `jail clean`, it was in use until now.
    session_->stop_serving();
    for (const auto& feature : running.list) feature->on_jail_ended();
    context.job.finish(status_);
    session_->finish();
    Outcome outcome = conclude(context.job);
    for (const auto& feature : running.list) feature->finish(outcome);
    return outcome;
  }

  void start_when_ready(std::span<const std::unique_ptr<RunningFeature>> waiting) {
    if (waiting.empty()) return start_command();
    waiting.front()->when_ready([this, waiting] { start_when_ready(waiting.subspan(1)); });
  }

  sys::Error with_install_hint(const sys::Error& failure) const {
    const std::string& hint = plan_.settings<policy::InstallHint>().text;
    if (hint.empty() || !failure.fix().empty() || status_ != W_EXITCODE(kNotFound, 0))
      return failure;
    return sys::Error(failure.what(), "install it outside the jail: " + hint);
  }

  Outcome conclude(JobControl& job) {
    if (exec_pipe_ && !failure_) leave_caller();
    if (failure_) terminal::print_notice(with_install_hint(*failure_));
    Outcome outcome{.status = status_,
                    .from_keyboard = job.was_typed(status_),
                    .refusals = within_ceiling(plan_, egress_.refusals()),
                    .left_running = left_running_};
    if (plan_.is_quiet()) return outcome;
    report_refusals(plan_, outcome.refusals);
    if (job.line() != nullptr) report_clipboard(job.line()->dropped_clipboard_requests());
    return outcome;
  }

  void begin_write_times() {
    if (plan_.project && plan_.policy.project_mode.value != policy::ProjectMode::read)
      write_times_.begin(plan_.paths.project());
    for (const auto& path : plan_.total.filesystem.write)
      write_times_.begin(plan_.paths.resolve(path.value).real);
  }

  void start_command() {
    session_->mark_running();
    if (detachment_ == nullptr) {
      give_named_pipes(plan_, *job_);
      return job_->start();
    }
    sys::Pipe exec_pipe = sys::make_pipe();
    job_->start(std::move(exec_pipe.write));
    exec_pipe_ = std::move(exec_pipe.read);
    exec_pipe_watch_.emplace(loop_, exec_pipe_.get());
    exec_pipe_watch_->when_readable([this] {
      read_control();  // If execve failed, its error has been sent by now.
      if (!failure_) leave_caller();
    });
  }

  void leave_caller() const {
    if (!detachment_->has_left())
      detachment_->leave(plan_.session, launch_.listing->create(kMessagesSuffix));
  }

  void read_control() {
    while (!ended_ && jail_.control().has_input()) {
      const auto message = jail_.control().receive();
      if (message) on_report(*message);
      if (!message && !failure_)
        failure_ = sys::Error("the jail's init was killed, and the command with it");
      ended_ = !message || std::holds_alternative<sandbox::report::Exited>(*message);
      if (ended_) return loop_.stop();
    }
    control_watch_.when_readable([this] { read_control(); });
  }

  void on_report(const sandbox::Report& message) {
    if (const auto* exited = std::get_if<sandbox::report::Exited>(&message)) {
      status_ = exited->status;
      left_running_ = exited->left_running;
    } else if (const auto* stopped = std::get_if<sandbox::report::Stopped>(&message)) {
      job_->on_stopped(stopped->signal);
    } else if (std::holds_alternative<sandbox::report::Frozen>(message)) {
      session_->on_frozen();
    } else if (const auto* failure = std::get_if<sys::Error>(&message)) {
      failure_ = *failure;
      status_ = W_EXITCODE(kCannotStart, 0);
    }
  }

  const plan::Plan& plan_;
  const Launch& launch_;
  Detachment* detachment_;
  host::WriteTimes write_times_;  // It outlives the jail.
  sys::Fd home_lease_;
  sys::Fd home_;
  sys::SignalReader signals_;
  std::unique_ptr<sandbox::Jail> owned_jail_;
  sandbox::Jail& jail_;
  sys::Fd control_socket_;
  sys::Loop loop_;
  net::Egress egress_;
  sys::Watch control_watch_;
  std::optional<JobControl> job_;
  Session* session_ = nullptr;
  sys::Fd exec_pipe_;  // Closes when a detached command has started.
  std::optional<sys::Watch> exec_pipe_watch_;
  bool ended_ = false;
  int status_ = W_EXITCODE(0, SIGKILL);
  size_t left_running_ = 0;
  std::optional<sys::Error> failure_;
};

}  // namespace

Outcome supervise(std::shared_ptr<const plan::Plan>& plan, const plan::RunStates& states,
                  const Launch& launch) {
  const std::shared_ptr<const plan::Plan> at_start = plan;
  return Supervisor(*at_start, launch).run(plan, states);
}

}  // namespace jail::supervisor
