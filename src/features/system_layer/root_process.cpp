// The processes of one sudo. The request is not trusted.
//
//   helper       started by the supervisor, by exec; outside the jail's pid namespace. It keeps the
//    │           layer's records, and answers the client.
//    └─ leader   in the jail, and confined. It reaps root's processes, which init cannot signal,
//        │       and lives as long as any of them does.
//        └─ the program, which also has the seccomp filters

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include "features/system_layer/copy_up.h"
#include "features/system_layer/generations.h"
#include "features/system_layer/packages.h"
#include "features/system_layer/root_view.h"
#include "sandbox/landlock.h"
#include "sandbox/messages.h"
#include "sandbox/process_tree.h"
#include "sys/exit_code.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/signals.h"
#include "terminal/messages.h"

namespace jail::system_layer {
namespace {

using ListenerChannel = ipc::Channel<sys::Fd, sys::Fd>;
using StatusChannel = ipc::Channel<SudoReply, SudoReply>;

constexpr std::chrono::seconds kTimeToAnswer{5};

[[noreturn]] void become_program(RootOrder& order, const ListenerChannel& leader) {
  int status = kCannotStart;
  SudoRequest& request = order.request;
  auto variables = sys::pointers_to(request.environment);
  environ = variables.data();
  try {
    sys::check(::setpgid(0, 0), "make a process group");
    sandbox::scope_signals();
    const sigset_t none = sys::signal_set({});
    ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
    for (int signal = 1; signal < SIGSYS; ++signal) std::signal(signal, SIG_DFL);
    ::umask(022);
    sys::check(::chdir(request.directory.c_str()), "enter", request.directory);
    leader.send(filter_root(order));
    ::execvp(request.argv[0].c_str(), sys::pointers_to(request.argv).data());
    status = errno == ENOENT ? kNotFound : kNotExecutable;
    sys::throw_errno("run", request.argv[0]);
  } catch (const std::exception& error) {
    terminal::print_notice(error);
  }
  ::_exit(status);
}

void kill_descendants() {
  for (const auto& process : sandbox::descendants_of(::getpid())) ::kill(process.pid, SIGKILL);
}

/// Passes the client's signal on. If the client has gone, root's processes end with it.
void obey_client(SudoChannel::Peer& client, pid_t program) try {
  const auto signal = client.expect<SudoSignal>(std::chrono::milliseconds(0));
  if (!signal) throw sys::Error("the client has gone");
  ::kill(-program, signal->number);
} catch (const sys::Error&) {
  kill_descendants();
  client = {};
}

void take_streams(SudoRequest& request) {
  for (int fd = 0; sys::Fd * stream : {&request.input, &request.output, &request.errors}) {
    *stream ? void(::dup2(stream->get(), fd)) : sandbox::replace_with_null(fd);
    stream->reset();
    ++fd;
  }
}

void lead_root(RootOrder& order, const StatusChannel& helper) {
  sigset_t all;
  sigfillset(&all);
  sys::SignalReader signals(all);
  sys::check(::setsid(), "start a session");
  sys::check(::prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt root's orphans");
  take_streams(order.request);
  SudoChannel::Peer client(std::move(order.client), kMaxSudoRequestSize);
  sandbox::close_all_but({0, 1, 2, client.fd(), helper.fd(), signals.fd()});
  confine_root(order);

  auto [ours, theirs] = ListenerChannel::pair();
  const pid_t program = sys::check(::fork(), "start a process as root");
  if (program == 0) become_program(order, theirs);
  theirs = {};
  sys::Fd listener = ours.receive().value_or(sys::Fd());
  sandbox::replace_with_null(STDIN_FILENO);
  sandbox::replace_with_null(STDOUT_FILENO);
  sandbox::request_short_time_slice();

  for (;;) {
    std::array<pollfd, 3> events = {
        {{signals.fd(), POLLIN, 0}, {listener.get(), POLLIN, 0}, {client.fd(), POLLIN, 0}}};
    sys::check(sys::retry([&] { return ::poll(events.data(), events.size(), -1); }), "wait");
    if ((events[1].revents & POLLIN) != 0) answer_root_call(listener.get(), STDERR_FILENO);
    if ((events[1].revents & POLLHUP) != 0) listener.reset();
    if (events[2].revents != 0) obey_client(client, program);
    if (events[0].revents == 0 || !signals.next()) continue;
    int status = 0;
    for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG)) != 0;) {
      if (pid < 0) return;
      if (pid != program) continue;
      helper.send(SudoExited{status});
      client = {};
      sandbox::replace_with_null(STDERR_FILENO);
    }
  }
}

std::string notice_of_full_disk(int generation) {
  constexpr uint64_t kLittle = uint64_t{16} << 20;
  struct statvfs disk {};
  if (::fstatvfs(generation, &disk) != 0 || disk.f_bavail * disk.f_frsize >= kLittle) return {};
  return "the disk with the system layer is full: make room outside the jail, as with `jail clean`";
}

/// Runs the program to its end, and brings the layer's records up to date.
SudoReply run_as_root(RootOrder& order) {
  SudoRequest& request = order.request;
  for (const sys::Fd* stream : {&request.input, &request.output, &request.errors}) {
    if (*stream && !is_pipe_or_pty(stream->get()))
      throw sys::Error("root gets only pipes and terminals");
  }
  const int generation = order.generation.get();
  const std::string mark = sys::format("{}/{}", kBusyFolder, sys::random_hex(6));
  sys::Fd busy;
  try {
    mark_unsynced(generation);
    sys::make_directories_at(generation, kBusyFolder);
    busy = sys::open_at(generation, mark, O_RDONLY | O_CREAT, 0600);
    ::flock(busy.get(), LOCK_EX);
  } catch (const sys::Error& error) {
    throw with_layer_fix(error);
  }

  enter_root_view(order);
  const sys::Fd root = sys::open_directory("/");
  const auto states = [] {
    return stamp_of(std::string("/") + kDpkgStatus) + stamp_of("/var/lib/apt/extended_states");
  };
  const std::string before = states();
  auto [ours, theirs] = StatusChannel::pair();
  if (sys::check(::fork(), "start a process in the jail") == 0) {
    try {
      lead_root(order, theirs);
    } catch (const std::exception& error) {
      theirs.send(sandbox::to_failure(error));
    }
    ::_exit(0);
  }
  theirs = {};
  request = {};
  SudoReply reply = ours.receive().value_or(SudoExited{SIGKILL});

  auto* exited = std::get_if<SudoExited>(&reply);
  if (exited != nullptr && exited->status != 0) exited->notice = notice_of_full_disk(generation);
  try {
    if (states() != before) record_packages(generation, root.get());
  } catch (const sys::Error& error) {
    return with_layer_fix(error);
  }
  const bool was_cut_short =
      (exited != nullptr && (WIFSIGNALED(exited->status) || !exited->notice.empty())) ||
      !sys::list_directory(root.get(), "var/lib/dpkg/updates").empty();
  if (!was_cut_short) ::unlinkat(generation, mark.c_str(), 0);
  return reply;
}

}  // namespace

int serve_root() {
  std::optional<RootOrder> order = RootChannel::Peer(ipc::duplicate(STDIN_FILENO)).receive();
  if (!order) return 1;
  try {
    const SudoChannel::Peer client(ipc::duplicate(order->client.get()));
    SudoReply reply;
    try {
      reply = run_as_root(*order);
    } catch (const std::exception& error) {
      reply = sandbox::to_failure(error);
    }
    client.send(reply, kTimeToAnswer);
  } catch (const sys::Error&) {
    order.reset();  // The client does not listen.
  }
  order.reset();
  // The jail's init cannot exit until the leader has been reaped.
  sys::retry([] { return ::wait(nullptr); });
  return 0;
}

}  // namespace jail::system_layer
