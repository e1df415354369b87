#include "features/system_layer/running.h"

#include <fcntl.h>

#include <set>

#include "features/audit/log.h"
#include "features/system_layer/settings.h"
#include "ipc/task_channel.h"
#include "sandbox/process_tree.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::system_layer {
namespace {

constexpr size_t kMaxWaiting = 16;
constexpr size_t kMaxHelpers = 64;
constexpr std::chrono::seconds kTimeToRequest{30};

/// The start of a command line, for the log.
sys::Strings abridged(const sys::Strings& argv) {
  sys::Strings start;
  for (size_t room = 65536; const auto& word : argv) {
    if (room == 0) break;
    start.push_back(word.substr(0, room));
    room -= std::min(room, word.size() + sizeof(char*));
  }
  return start;
}

}  // namespace

RunningRoot::RunningRoot(const supervisor::RunContext& context, const Layer& layer)
    : context_(context), layer_(layer) {
  layer.check_essentials(context.jail.root());
  const auto& mounts = context.plan.spec.mounts;
  for (const plan::Mount& mount : mounts) {
    const bool is_own =
        mount.is_system || (mount.kind == plan::Mount::Kind::tmpfs && mount.writable);
    if (!is_own || plan::enclosing(mounts, mount.target) != &mount) continue;
    if (const auto info = sys::stat_at(context.jail.root(), mount.target.substr(1)))
      writable_.push_back({mount.target, info->st_dev, info->st_ino});
  }
  if (!context.plan.settings<SystemSettings>().apt.value) return;
  listener_.emplace(context.loop, context.listen(sys::name_of(kSudoSocket), SOCK_SEQPACKET),
                    [this](sys::Fd client) {
                      if (tasks_.size() < kMaxWaiting) tasks_.spawn(serve(std::move(client)));
                    });
}

/// A helper ends by itself once its leader has, after it has written the layer's records.
RunningRoot::~RunningRoot() {
  try {
    for (auto& helper : helpers_) {
      for (; !helper.has_ended(); ::usleep(500)) signal_all(SIGKILL);
    }
  } catch (const sys::Error& error) {
    terminal::print_notice(error);
  }
}

sys::Task<> RunningRoot::serve(sys::Fd client) {
  sys::Fd copy = ipc::duplicate(client.get());
  ipc::TaskChannel<SudoReply, SudoMessage> channel(context_.loop, std::move(client),
                                                   kMaxSudoRequestSize);
  auto reading = channel.receive();
  co_await sys::run_for(context_.loop, kTimeToRequest, reading);
  if (!reading.done() || reading.failed()) co_return;
  std::optional<SudoMessage> message = co_await reading;
  SudoRequest* request = message ? std::get_if<SudoRequest>(&*message) : nullptr;
  if (request == nullptr || request->argv.empty()) co_return;
  SudoReply refusal;
  try {
    start_helper(std::move(*request), std::move(copy));
    co_return;
  } catch (const sys::Error& error) {
    refusal = error;
  }
  auto sending = channel.send(refusal);
  co_await sys::run_for(context_.loop, kTimeToRequest, sending);
}

void RunningRoot::start_helper(SudoRequest request, sys::Fd client) {
  using sandbox::Handle;
  helpers_.remove_if([](const auto& helper) { return helper.has_ended(); });
  if (helpers_.size() >= kMaxHelpers)
    throw sys::Error("too many programs are running as root", "wait for an earlier sudo to end");
  audit::record(context_, audit::Event("sudo").list(
                              "argv", audit::redacted(context_, abridged(request.argv))));
  const auto copy_of = [&](Handle which) {
    return ipc::duplicate(context_.jail.handle(which).get());
  };
  RootOrder order;
  order.request = std::move(request);
  order.client = std::move(client);
  order.user_namespace = copy_of(Handle::user_namespace);
  order.mount_namespace = copy_of(Handle::mount_namespace);
  order.pid_namespace = copy_of(Handle::pid_namespace);
  order.net_namespace = copy_of(Handle::net_namespace);
  order.generation = sys::open_at(layer_.generation(), ".", O_RDONLY | O_DIRECTORY);
  order.init = context_.jail.pid();
  order.hostname = context_.plan.spec.hostname;
  order.writable = writable_;
  order.denied_calls = policy::without_origins(context_.plan.total.syscalls.deny);
  const auto [ours, theirs] = RootChannel::pair();
  helpers_.emplace_back(
      sys::Spawn{.argv = {"jail", kRootSubcommand}, .streams = {theirs.fd(), -1, -1}});
  ours.send(order);
}

/// Signals root's processes. Init cannot, since they are outside its Landlock domain. This repeats
/// until no new process turns up, since one may fork meanwhile.
void RunningRoot::signal_all(int number) const {
  constexpr int kMaxRounds = 100;
  std::set<pid_t> told;
  for (int round = 0; round < kMaxRounds; ++round) {
    const size_t before = told.size();
    for (const auto& helper : helpers_) {
      if (helper.has_ended()) continue;
      for (const auto& process : sandbox::descendants_of(helper.pid())) {
        if (told.insert(process.pid).second) ::kill(process.pid, number);
      }
    }
    if (told.size() == before) return;
  }
}

void RunningRoot::set_paused(bool paused) { signal_all(paused ? SIGSTOP : SIGCONT); }

void RunningRoot::stop(std::chrono::milliseconds /*grace*/) {
  signal_all(SIGTERM);
  signal_all(SIGCONT);
}

}  // namespace jail::system_layer
