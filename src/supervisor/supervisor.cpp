#include "supervisor/supervisor.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "features/changes/protection.h"
#include "features/home/lost_writes.h"
#include "features/home/seed.h"
#include "host/state.h"
#include "net/egress.h"
#include "sandbox/jail.h"
#include "sandbox/landlock_only/run.h"
#include "supervisor/home_lease.h"
#include "supervisor/job_control.h"
#include "supervisor/mount_points.h"
#include "supervisor/notices.h"
#include "supervisor/parts.h"
#include "supervisor/session/session.h"
#include "sys/exit_code.h"
#include "sys/files.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::supervisor {
namespace {

using Type = sandbox::Message::Type;
using sandbox::Handle;

/// Makes the folders that the plan counts on, and returns the persistent home.
sys::Fd prepare_host(const plan::Plan& plan, int home_lease) {
  const plan::Facts& facts = plan.facts;
  for (const auto& folder : facts.to_create) sys::make_directories(folder);
  if (facts.host_ids != facts.account.ids)
    sandbox::Inheritance::give_pipes_to(facts.host_ids.uid, facts.host_ids.gid);
  if (facts.home_store.empty()) return {};
  sys::Fd home = host::open_state(plan.user, facts.home_store);
  const struct stat info = sys::stat_of(home.get());
  if (info.st_uid != facts.host_ids.uid) {
    sys::check(::fchownat(home.get(), "", facts.host_ids.uid, facts.host_ids.gid, AT_EMPTY_PATH),
               "hand over", facts.home_store);
  }
  // The last command may have locked its own home.
  if ((info.st_mode & S_IRWXU) != S_IRWXU) ::chmod(sys::proc_path(home.get()).c_str(), S_IRWXU);
  update_mount_points(plan.spec, home.get(), home_lease);
  return home;
}

/// Each tunnel takes two descriptors. The command keeps the caller's limit, as init has it.
void raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

std::unique_ptr<sandbox::Jail> building(std::unique_ptr<sandbox::Jail> jail,
                                        const plan::LaunchSpec& spec) {
  jail->build(spec);
  return jail;
}

/// One run, from the plan to the last message.
class Supervisor {
 public:
  Supervisor(plan::Plan& plan, const sandbox::Inheritance& inherited, Launch& launch)
      : plan_(plan),
        inherited_(inherited),
        launch_(launch),
        home_lease_(lease_home(plan.user, plan.facts.home_store)),
        home_(prepare_host(plan, home_lease_.get())),
        landlock_(plan.spec.is_landlock() ? std::make_unique<sandbox::LandlockRun>(plan) : nullptr),
        signals_(relayed_signals()),
        owned_jail_(building(std::move(launch.jail), plan.spec)),
        jail_(*owned_jail_),
        control_socket_(launch.listing != nullptr ? launch.listing->open() : sys::Fd()),
        egress_(loop_, plan.policy.network,
                landlock_ ? net::SocketSource() : std::bind_front(&sandbox::Jail::socket, &jail_)),
        control_watch_(loop_, jail_.control().fd()) {}

  Outcome run(changes::Protection& protection, audit::Log& audit) {
    // It holds secrets from here on, which a core file or a debugger must not get.
    sys::check(::prctl(PR_SET_DUMPABLE, 0), "close jail's memory");
    raise_descriptor_limit();
    audit.begin();  // While init is building.
    jail_.await_ready();
    seed_home();
    if (landlock_) landlock_->populate(home_.get());
    const home::LostWrites lost_writes(plan_, jail_.take(Handle::private_parent));
    JobControl::Terminal terminal{jail_.take(Handle::terminal), plan_.policy.clipboard.value};
    if (launch_.detachment != nullptr) terminal.detached = launch_.detachment->size();
    job_.emplace(loop_, jail_.control(), signals_, inherited_, std::move(terminal));
    const sys::Fd run_folder = jail_.take(Handle::run_folder);
    sandbox::SeccompListener calls(jail_.take(Handle::seccomp_listener),
                                   landlock_ ? landlock_->decider(loop_, egress_) : nullptr);
    const RunContext context{
        plan_, loop_, jail_, egress_, *job_, audit, calls, run_folder.get(), home_.get()};
    egress_.serve_proxy(context.listen(sys::name_of(policy::kProxySocket)));
    Session session(context, plan_, launch_, std::move(control_socket_));
    session_ = &session;
    std::vector<std::unique_ptr<RunningFeature>> parts;
    if (auto part = audit.start(context)) parts.push_back(std::move(part));
    parts.push_back(protection.start(context));
    for (const auto start : {explain::start_learning, explain::start_why, credentials::start_broker,
                             ssh::start_ssh, login::start_login, limits::start_limits}) {
      if (auto part = start(context)) parts.push_back(std::move(part));
    }
    if (launch_.start_part) parts.push_back(launch_.start_part(context));
    inherited_.release_streams();
    session.start([this] { start_command(); });
    control_watch_.when_readable([this] { read_control(); });
    loop_.run();

    jail_.end();
    ::futimens(home_lease_.get(), nullptr);  // For `jail clean`, it was in use until now.
    session.stop_serving();
    job_->finish(status_);
    session.finish();
    if (witness_ && !failure_) leave_caller();
    if (failure_) terminal::print_notice(*failure_);
    Outcome outcome{.status = status_,
                    .from_keyboard = job_->was_typed(status_),
                    .refusals = within_ceiling(plan_, egress_.refusals()),
                    .left_running = left_running_};
    if (plan_.request.verbosity != plan::Verbosity::quiet) {
      report_refusals(plan_, outcome.refusals);
      if (job_->line() != nullptr) report_clipboard(job_->line()->dropped_clipboard_requests());
      lost_writes.report();
    }
    for (const auto& part : parts) part->finish(outcome);
    return outcome;
  }

 private:
  void seed_home() {
    const std::string& store = plan_.facts.home_store;
    if (store.empty()) home_ = jail_.take(Handle::ephemeral_home);
    const sys::Fd stamps = store.empty() ? sys::Fd() : sys::open_directory(sys::parent_of(store));
    home::seed_home(plan_.policy.home, plan_.paths, plan_.hide, home_.get(), stamps.get(),
                    plan_.facts.host_ids);
  }

  void start_command() {
    if (launch_.detachment == nullptr) return job_->start();
    auto [ours, theirs] = sandbox::Channel::pair();
    job_->start(theirs.fd());
    witness_.emplace(std::move(ours));
    witness_watch_.emplace(loop_, witness_->fd());
    witness_watch_->when_readable([this] {
      read_control();  // A failure has been sent by now.
      if (!failure_) leave_caller();
    });
  }

  void leave_caller() const {
    if (!launch_.detachment->has_left())
      launch_.detachment->leave(plan_.facts.session, launch_.listing->create(kMessagesSuffix));
  }

  void read_control() {
    while (!ended_ && jail_.control().has_input()) {
      const auto message = jail_.control().receive();
      if (!message || message->type == Type::exited) {
        if (message) status_ = message->number;
        if (message) left_running_ = std::stoul(message->text);
        if (!message && !failure_)
          failure_ = sys::Error("the jail's init was killed, and the command with it");
        ended_ = true;
        return loop_.stop();
      }
      if (message->type == Type::stopped) job_->on_stopped(message->number);
      if (message->type == Type::frozen) session_->on_frozen();
      if (message->type == Type::failed) {
        failure_ = sandbox::failure_in(*message);
        status_ = W_EXITCODE(kCannotStart, 0);
      }
    }
    control_watch_.when_readable([this] { read_control(); });
  }

  plan::Plan& plan_;
  const sandbox::Inheritance& inherited_;
  const Launch& launch_;
  sys::Fd home_lease_;
  sys::Fd home_;
  std::unique_ptr<sandbox::LandlockRun> landlock_;  // Null at full isolation.
  sys::SignalReader signals_;
  // Before the loop: a keeper's fork must not copy its threads or descriptors.
  std::unique_ptr<sandbox::Jail> owned_jail_;
  sandbox::Jail& jail_;
  sys::Fd control_socket_;
  sys::Loop loop_;
  net::Egress egress_;
  sys::Watch control_watch_;
  std::optional<JobControl> job_;
  Session* session_ = nullptr;
  std::optional<sandbox::Channel> witness_;  // Closes when a detached command has started.
  std::optional<sys::Watch> witness_watch_;
  bool ended_ = false;
  int status_ = W_EXITCODE(0, SIGKILL);
  size_t left_running_ = 0;
  std::optional<sys::Error> failure_;
};

}  // namespace

Outcome run(plan::Plan& plan, const sandbox::Inheritance& inherited, Launch launch) {
  if (!launch.jail) launch.jail = std::make_unique<sandbox::Jail>(inherited);
  changes::Protection protection(plan);
  plan.make_spec();

  announce(plan);
  audit::Log audit(plan);
  Outcome outcome = Supervisor(plan, inherited, launch).run(protection, audit);
  protection.finish(outcome);
  audit.finish(outcome);
  return outcome;
}

Outcome run(plan::Plan& plan, const sandbox::Inheritance& inherited) {
  if (plan.request.bare) return run(plan, inherited, {});
  Listing listing(plan, false);
  Outcome outcome = run(plan, inherited, {&listing});
  listing.conclude(outcome.status);
  return outcome;
}

}  // namespace jail::supervisor
