#include "features/remote/away/link.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "features/audit/store.h"
#include "features/remote/away/copies.h"
#include "features/remote/away/result.h"
#include "features/remote/multiplexer.h"
#include "host/exec.h"
#include "net/socket.h"
#include "supervisor/session/listing.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::remote {
namespace {

/// Locked while a run's folder has no keeper yet. If this process exited then, nothing would remove
/// the folder, and its copy would stay reserved for ever.
std::mutex making_run;

void stage_and_start(const host::User& user, int channel, const Stage& stage) {
  const Copy copy(user, stage);
  send_message(channel, Answer<Staged>(copy.staged()));
  if (!copy.staged().is_current) {
    const auto tree = receive_order<Tree>(channel);
    send_message(channel, Answer<Stale>(copy.prepare(tree)));
    receive_order<Done>(channel);
    copy.complete(tree);
  }
  const std::lock_guard lock(making_run);
  const RunFolder run = RunFolder::create(user, stage.session, copy.staged().root, stage.project);
  try {
    sys::check(::flock(run.folder.get(), LOCK_SH), "lock", run.path);
    if (stage.is_in_place) list_start(run);
    run.mark(RunFolder::kStarted);
    send_message(channel, Answer<Done>());
    sys::spawn_detached({.argv = {"jail", kRemoteSubcommand, "keep", stage.session},
                         .streams = {channel, run.folder.get(), -1},
                         .environment = sys::entries_of(user.environment)});
  } catch (...) {
    run.remove();
    throw;
  }
}

class Follower {
 public:
  Follower(const host::User& user, int channel, Follow follow)
      : user_(user),
        channel_(channel),
        run_(user, follow.session),
        offsets_(std::move(follow.offsets)) {
    ::inotify_add_watch(changes_.get(), run_.path.c_str(), IN_MODIFY | IN_MOVED_TO);
  }

  void run() {
    for (bool is_running = false, has_ended = false; !has_ended;) {
      has_ended = run_.has("status") || ::flock(run_.folder.get(), LOCK_EX | LOCK_NB) == 0;
      // A lock on a folder is not seen by other machines that share it.
      if (has_ended && !run_.has("status")) run_.require_own_node();
      const bool has_begun = !is_running && run_.has("running");
      if (log_.empty() && (has_begun || has_ended)) find_log();
      send_output(Output::Stream::log, log_);
      send_output(Output::Stream::out, run_.path + "/out");
      send_output(Output::Stream::err, run_.path + "/err");
      if (has_begun) send_message(channel_, Event(Running{}));
      is_running = is_running || has_begun;
      if (!has_ended) await_change();
    }
    send_message(channel_, Event(conclude()));
  }

 private:
  void find_log() {
    for (const auto& log : audit::list_logs(audit::log_folder(sys::resolve(user_.state).real))) {
      if (log.session == run_.id) log_ = log.path;
    }
    ::inotify_add_watch(changes_.get(), log_.c_str(), IN_MODIFY);
  }

  void send_output(Output::Stream stream, const std::string& path) {
    const sys::Fd file = sys::try_open(AT_FDCWD, path, O_RDONLY);
    uint64_t& offset = offsets_.at(static_cast<size_t>(stream));
    for (const uint64_t end = file ? sys::stat_of(file.get()).st_size : 0; offset < end;) {
      std::string bytes(std::min<uint64_t>(end - offset, 1 << 18), '\0');
      const ssize_t size =
          ::pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (size <= 0) return;
      bytes.resize(size);
      offset += size;
      send_message(channel_, Event(Output{stream, std::move(bytes)}));
    }
  }

  void await_change() const {
    std::array<pollfd, 2> events = {{{changes_.get(), POLLIN, 0}, {channel_, POLLIN, 0}}};
    ::poll(events.data(), events.size(), changes_ ? 500 : 20);
    if (events[1].revents != 0) throw Disconnected();
    for (std::array<char, 4096> unused; ::read(changes_.get(), unused.data(), unused.size()) > 0;) {
    }
  }

  Ended conclude() const {
    const std::string outcome = run_.read("outcome");
    Ended ended = outcome.empty() ? Ended() : ipc::decode<Ended>({outcome});
    // Without a status, the keeper was killed or the machine has restarted.
    const std::string status = run_.read("status");
    ended.status = status.empty() ? W_EXITCODE(0, SIGKILL) : std::stoi(status);
    const supervisor::Registry registry(user_);
    ended.screen = registry.read({.id = run_.id}, supervisor::kScreenSuffix);
    ended.scrollback = registry.read({.id = run_.id}, supervisor::kScrollbackSuffix);
    ended.result = export_result(user_, run_);
    return ended;
  }

  const host::User& user_;
  int channel_;
  RunFolder run_;
  std::vector<uint64_t> offsets_;
  std::string log_;
  sys::Fd changes_{::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)};
};

void join_socket(int channel, int folder, const std::string& name) {
  const sys::Fd socket = net::host_socket(AF_UNIX, SOCK_STREAM, 0);
  if (supervisor::reach_socket(socket.get(), folder, name, false))
    relay(channel, channel, socket.get());
}

struct LatestRsync {
  std::mutex running;
  int status = -1;
};

void serve_rsync(const host::User& user, int channel, const Rsync& wanted, LatestRsync& latest) {
  const std::lock_guard lock(latest.running);
  latest.status = -1;
  const host::HostPaths paths(user, {}, {});
  const auto program = host::HostProgram::find(receive_order<sys::Strings>(channel), paths);
  if (!program) return;
  sys::Spawn how = program->to_spawn({channel, channel, STDERR_FILENO});
  how.directory = wanted.folder;
  latest.status = sys::wait_for(sys::spawn(std::move(how)));
}

template <class Message>
void send_any_error(int channel, const std::function<void()>& step) try {
  step();
} catch (const sys::Error& error) {
  send_message(channel, Message(error));
}

void serve_channel(const host::User& user, LatestRsync& latest_rsync, sys::Fd socket) try {
  const int channel = socket.get();
  const ipc::Overloaded handle{
      [&](const Stage& stage) {
        send_any_error<Answer<Done>>(channel, [&] { stage_and_start(user, channel, stage); });
      },
      [&](const Follow& follow) {
        send_any_error<Event>(channel, [&] { Follower(user, channel, follow).run(); });
      },
      [&](const Feed& feed) {
        join_socket(channel, RunFolder(user, feed.session).folder.get(), "input");
      },
      [&](const Control& control) {
        join_socket(channel, supervisor::Registry(user).folder(),
                    RunFolder(user, control.session).id + supervisor::kSocketSuffix);
      },
      [&](const Rsync& rsync) { serve_rsync(user, channel, rsync, latest_rsync); },
      [&](const RsyncStatus&) {
        const std::lock_guard lock(latest_rsync.running);
        send_message(channel, latest_rsync.status);
      },
      [&](const Release& release) {
        send_any_error<Answer<Done>>(channel, [&] {
          const RunFolder run(user, release.session);
          discard_result(user, run);
          run.remove();
          remove_unused(user);
          send_message(channel, Answer<Done>());
        });
      }};
  std::visit(handle, receive_order<Request>(channel));
} catch (const Disconnected&) {
  return;
} catch (const std::exception& error) {
  const std::string line = sys::format("{}\n", error.what());
  std::ignore = ::write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace

void serve_link() {
  std::signal(SIGPIPE, SIG_IGN);
  const host::User user = host::User::current();
  sys::write_all(STDOUT_FILENO, sys::format("\n{}ready\n", kGreeting), "the connection");
  LatestRsync latest_rsync;
  Multiplexer multiplexer(STDIN_FILENO, STDOUT_FILENO, [&](sys::Fd channel) {
    std::thread(serve_channel, std::cref(user), std::ref(latest_rsync), std::move(channel))
        .detach();
  });
  multiplexer.run();
  making_run.lock();
  ::_exit(0);
}

}  // namespace jail::remote
