#include "supervisor/start_detached.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <array>
#include <csignal>
#include <variant>

#include "ipc/channel.h"
#include "supervisor/run.h"
#include "supervisor/session/session.h"
#include "sys/exit_code.h"
#include "sys/files.h"

namespace jail::supervisor {
namespace {

struct StartOrder {
  plan::Request request;
  terminal::Size size;
  sys::Fd input;  ///< The supervisor's stdin, once the channel is out of its way.
  sys::Fd viewer;
  sys::Fd lifeline;
};
struct SessionStarted {
  std::string id;
};
using StartChannel = ipc::Channel<StartOrder, std::variant<SessionStarted, sys::Error>>;

sys::Task<> stop_without_lifeline(const RunContext& context, int lifeline) {
  co_await await_lifeline_closed(context.loop, lifeline);
  context.session->stop(sandbox::kGrace);
}

struct LifelineWatch : RunningFeature {
  LifelineWatch(const RunContext& context, int lifeline) {
    tasks.spawn(stop_without_lifeline(context, lifeline));
  }
  sys::TaskGroup tasks;
};

sys::Strings supervisor_environment() {
  sys::Environment environment = sys::current_environment();
  // The command gets a terminal although its caller may have none.
  std::string& term = environment["TERM"];
  if (term.empty() || term == "dumb") term = "xterm-256color";
  return sys::entries_of(environment);
}

sys::Fd make_message_file() {
  sys::Fd file = sys::own(::memfd_create("messages", MFD_CLOEXEC), "make a file in memory");
  ::fcntl(file.get(), F_SETFL, O_APPEND);  // Its reader and its writer share one offset.
  return file;
}

/// Under nohup or a script's "&", Ctrl-C would otherwise do nothing for a later viewer. This uses
/// the system call, because posix_spawn ignores two signals that sigaction() refuses to touch.
void stop_ignoring_signals() {
  constexpr size_t kSetSize = 8;
  using Action = std::array<uintptr_t, 4>;  // The handler comes first, and zero is SIG_DFL.
  const Action by_default{};
  for (int signal = 1; signal < NSIG; ++signal) {
    Action now{};
    ::syscall(SYS_rt_sigaction, signal, nullptr, now.data(), kSetSize);
    if (now[0] == reinterpret_cast<uintptr_t>(SIG_IGN))
      ::syscall(SYS_rt_sigaction, signal, by_default.data(), nullptr, kSetSize);
  }
}

}  // namespace

DetachedStart start_detached(plan::Request request, const DetachOptions& options) {
  const bool shares = options.share_streams;
  const std::string directory = request.directory;
  auto [channel, peer] = StartChannel::pair();
  auto stream = options.attach ? sys::make_socket_pair(SOCK_STREAM) : std::pair<sys::Fd, sys::Fd>();
  const sys::Fd messages = shares ? sys::Fd() : make_message_file();
  channel.send({std::move(request), options.size, shares ? ipc::duplicate(STDIN_FILENO) : sys::Fd(),
                std::move(stream.second),
                options.lifeline >= 0 ? ipc::duplicate(options.lifeline) : sys::Fd()});
  DetachedStart start{.viewer = std::move(stream.first)};
  start.supervisor = sys::spawn(
      {.program = sys::Executable::jail_at(options.program),
       .argv = {"jail", kSupervisorSubcommand},
       .streams = {peer.fd(), shares ? STDOUT_FILENO : -1, shares ? STDERR_FILENO : messages.get()},
       .directory = directory,
       .environment = supervisor_environment(),
       .own_session = !shares,
       .keep_descriptors = shares});
  peer.release();

  const auto answer = channel.receive();
  if (answer && std::holds_alternative<SessionStarted>(*answer)) {
    start.id = std::get<SessionStarted>(*answer).id;
  } else {
    start.status = sys::wait_for(std::exchange(start.supervisor, 0));
    if (answer) throw sys::Error(std::get<sys::Error>(*answer));
  }
  if (messages) {
    ::lseek(messages.get(), 0, SEEK_SET);
    start.messages = sys::read_all(messages.get(), "the supervisor's messages");
  }
  return start;
}

sys::Task<> await_lifeline_closed(sys::Loop& loop, int end) {
  sys::Watch watch(loop, end);
  // A Watch may fire without cause.
  for (char byte = 0; ::recv(end, &byte, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN;)
    co_await sys::Ready(watch, &sys::Watch::when_readable);
}

int supervise_detached(const sandbox::Inheritance& own) {
  ::prctl(PR_SET_NAME, "jail");  // The kernel has named it "exe".
  stop_ignoring_signals();
  StartChannel::Peer channel(ipc::duplicate(STDIN_FILENO));
  std::optional<StartOrder> order = channel.receive();
  if (!order) return kCannotStart;
  if (const sys::Fd input = std::move(order->input)) {
    ::dup2(input.get(), STDIN_FILENO);
  } else {
    sandbox::replace_with_null(STDIN_FILENO);
  }

  Detachment detachment(order->size, std::move(order->viewer), [&](const std::string& id) {
    channel.send(SessionStarted{id});
    channel.release();
  });
  // The command has a terminal of its own and nothing of the caller's.
  sandbox::Inheritance inherited{.arguments = own.arguments, .variables = own.variables};
  inherited.streams.fill(sandbox::Inheritance::Stream::terminal);
  RunOptions options{.detachment = &detachment};
  if (order->lifeline) {
    options.start = [&](const RunContext& context) {
      return std::make_unique<LifelineWatch>(context, order->lifeline.get());
    };
  }
  try {
    exit_like(run(std::move(order->request), inherited, options));
  } catch (const sys::Error& error) {
    if (detachment.has_left() || !channel.send(error)) throw;
    return kCannotStart;
  }
}

}  // namespace jail::supervisor
