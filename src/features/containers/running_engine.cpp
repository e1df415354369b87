#include "features/containers/running_engine.h"

#include <linux/netlink.h>

#include <atomic>

#include <nlohmann/json.hpp>

#include "features/containers/engine_init.h"
#include "features/containers/engine_order.h"
#include "features/containers/socket_watch.h"
#include "features/containers/store.h"
#include "features/containers/subordinate_ids.h"
#include "features/containers/view_watch.h"
#include "host/exec.h"
#include "net/listener.h"
#include "supervisor/child_process.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::containers {
namespace {

/// The engine, from one start until it ends.
struct EngineProcess {
  std::shared_ptr<const plan::Plan> plan;
  EngineFiles files;
  EngineChannel channel;
  std::optional<supervisor::ChildProcess> helper;
  std::optional<sys::Watch> watch;
  std::optional<EngineBuilt> built;
  std::atomic<bool> is_outdated = false;
  std::optional<ViewWatch> view;
  std::optional<SocketWatch> sockets;
  std::optional<sys::Error> failure;
  bool is_released = false;
};

class RunningEngine : public supervisor::RunningFeature {
 public:
  explicit RunningEngine(const supervisor::RunContext& context)
      : context_(context), socket_(context.listen(sys::name_of(kApiSocket))), retry_(context.loop) {
    std::ignore = ::symlinkat(kApiSocket, context.run_folder, "../docker.sock");
    await_client();
  }

  void set_paused(bool paused) override {
    is_paused_ = paused;
    if (!engine_ || !engine_->built) return;
    signal_engine(*engine_->built, paused ? kPauseSignal : kResumeSignal);
    release_engine();
  }

  /// The engine has died with the jail's pid namespace.
  void on_jail_ended() override {
    if (engine_) end_engine();
    if (!store_.lock || !is_temporary()) return;
    supervisor::ChildProcess({.argv = {"jail", kRemoveSubcommand, store_.path},
                              .environment = sys::entries_of(host::clean_environment(paths()))})
        .wait();
  }

 private:
  const host::HostPaths& paths() const { return context_.current_plan->paths; }
  bool is_temporary() const {
    return !context_.plan.project || context_.plan.policy.ephemeral_home.value;
  }
  void tell(const sys::Error& error) const { context_.print_notice(error.what(), {error.fix()}); }

  void await_client() {
    refuser_.reset();
    first_use_.emplace(context_.loop, socket_.get());
    first_use_->when_readable([this] {
      try {
        start_engine();
      } catch (const sys::Error& error) {
        engine_.reset();
        refuse_clients(error);
      }
    });
  }

  void start_engine() {
    const plan::Plan& plan = *context_.current_plan;
    if (!store_.lock)
      store_ = claim_store(plan.user, plan.project ? plan.project->identity() : "", is_temporary());
    StartEngine order = engine_order(context_, store_, socket_.get());
    auto [ours, theirs] = EngineChannel::pair();
    engine_ = std::make_unique<EngineProcess>();
    EngineProcess& engine = *engine_;
    engine.plan = context_.current_plan;
    engine.files = order.files;
    engine.channel = std::move(ours);
    engine.helper.emplace(
        sys::Spawn{.argv = {"jail", kEngineSubcommand}, .streams = {theirs.fd(), -1, -1}});
    theirs.release();
    engine.channel.send(std::move(order));
    engine.watch.emplace(context_.loop, engine.channel.fd());
    engine.watch->when_readable([this] { read_report(); });
  }

  void read_report() {
    try {
      // The relay sends whole messages, unless it has been taken over.
      if (auto report = engine_->channel.receive(std::chrono::seconds(1))) {
        std::visit([this](auto& message) { on_report(std::move(message)); }, *report);
        return engine_->watch->when_readable([this] { read_report(); });
      }
    } catch (const sys::Error& error) {
      engine_->failure = error;
      engine_->helper.reset();
    }
    const sys::Error failure = engine_->failure.value_or(sys::Error("it was killed"));
    end_engine() ? await_client() : refuse_clients(failure);
  }

  void on_report(sys::Error error) { engine_->failure = std::move(error); }
  void on_report(Trouble trouble) {
    if (told_.insert(trouble).second) tell(advice_for(trouble));
  }
  void on_report(EngineBuilt built) {
    EngineProcess& engine = *engine_;
    if (engine.built) throw sys::Error("its relay has sent a message out of turn");
    const auto on_killed = [this, &engine](const std::string& path) {
      if (engine.is_outdated.exchange(true)) return;
      context_.loop.post([this, path] {
        tell(sys::Error("stopped the containers, as they could have reached the protected path " +
                            context_.plan.user.show(path),
                        "they can be started again at once"));
      });
    };
    engine.view.emplace(
        engine.built.emplace(std::move(built)), engine.plan->spec.mounts, engine.files.carried,
        std::initializer_list<int>{context_.jail.root(), context_.run_folder}, on_killed);
    engine.sockets.emplace(*engine.built, engine.files,
                           context_.jail.socket(AF_NETLINK, SOCK_RAW, NETLINK_SOCK_DIAG),
                           on_killed);
    release_engine();
    if (!std::exchange(has_started_, true)) name_shortcomings(*engine.built);
  }

  void release_engine() {
    if (!is_paused_ && !std::exchange(engine_->is_released, true))
      engine_->channel.send(RunEngine{});
  }

  void name_shortcomings(const EngineBuilt& built) const {
    for (const auto& folder : context_.plan.found<EnginePlan>().folders) {
      if (sys::contains(built.writable, folder)) continue;
      tell(sys::Error(
          sys::format("containers cannot write {}, as it holds a hidden or read-only path",
                      context_.plan.user.show(folder)),
          "move that path, or name a folder without one in containers.write"));
    }
    if (built.has_other_users) return;
    sys::Error cause("newuidmap or newgidmap failed", "see: jail doctor");
    try {
      require_subordinate_ids(paths());
    } catch (const sys::Error& error) {
      cause = error;
    }
    tell(sys::Error(sys::format("containers can have no user but root: {}", cause.what()),
                    cause.fix()));
  }

  /// True if jail had killed the engine because it could see more than the command.
  bool end_engine() {
    if (engine_->built) signal_engine(*engine_->built, SIGKILL);
    engine_->view.reset();
    engine_->sockets.reset();
    if (engine_->helper) engine_->helper->wait();
    const bool was_outdated = engine_->is_outdated;
    engine_.reset();
    return was_outdated;
  }

  /// Answers each client with the cause for two seconds, so that a waiting client does not start
  /// another engine.
  void refuse_clients(const sys::Error& cause) {
    const std::string what = cause.what();
    const bool is_full = sys::lower(what).find("no space left") != std::string::npos;
    const sys::Error error("the container engine has stopped: " + what,
                           is_full ? "free some space, as with: jail clean --containers"
                                   : "see jail doctor; to drop all images and volumes: "
                                     "jail clean --containers");
    if (std::exchange(last_failure_, what) != what) tell(error);
    const nlohmann::json message = {
        {"message", sys::printable(sys::format("jail: {}; {}", error.what(), error.fix()))}};
    const std::string body = message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    const std::string answer = sys::format(
        "HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\n"
        "Connection: close\r\nContent-Length: {}\r\n\r\n{}",
        body.size(), body);
    refuser_.emplace(context_.loop, ipc::duplicate(socket_.get()), [this, answer](sys::Fd client) {
      constexpr size_t kMaxRefused = 64;
      if (refusals_.size() < kMaxRefused) refusals_.spawn(refuse(std::move(client), answer));
    });
    retry_.start(std::chrono::seconds(2), [this] { await_client(); });
  }

  sys::Task<> refuse(sys::Fd connection, std::string answer) {
    net::Socket client(context_.loop, std::move(connection));
    co_await client.fill();
    co_await net::say_last(context_.loop, client, std::move(answer));
  }

  const supervisor::RunContext& context_;
  sys::Fd socket_;
  Store store_;
  std::optional<sys::Watch> first_use_;
  std::unique_ptr<EngineProcess> engine_;
  std::optional<net::Listener> refuser_;
  sys::TaskGroup refusals_;
  sys::Timer retry_;
  std::set<Trouble> told_;
  std::string last_failure_;
  bool has_started_ = false;
  bool is_paused_ = false;
};

}  // namespace

std::unique_ptr<supervisor::RunningFeature> serve_engine(const supervisor::RunContext& context) {
  return std::make_unique<RunningEngine>(context);
}

}  // namespace jail::containers
