#include "features/remote/away/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <csignal>
#include <thread>

#include "features/remote/away/visit.h"
#include "net/socket.h"
#include "supervisor/session/listing.h"
#include "sys/exit_code.h"
#include "sys/files.h"
#include "sys/process.h"

namespace jail::remote {
namespace {

/// Serves the Feed request, for one connection after another.
void feed_command(sys::Fd listener, sys::Fd input) {
  for (uint64_t given = 0; input;) {
    const sys::Fd home(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!home) return;
    try {
      while (input) {
        send_message(home.get(), given);
        // A connection may die unnoticed, so a later one takes its place.
        std::array<pollfd, 2> events = {{{home.get(), POLLIN, 0}, {listener.get(), POLLIN, 0}}};
        sys::retry([&] { return ::poll(events.data(), events.size(), -1); });
        if (events[1].revents != 0) break;
        const auto bytes = receive_order<std::string>(home.get());
        if (bytes.empty()) return;
        sys::write_all(input.get(), bytes, "the command's input");
        given += bytes.size();
      }
    } catch (const Disconnected&) {
      continue;
    } catch (const sys::Error&) {
      return;  // The command has closed its input.
    }
  }
}

struct Spool {
  /// False if there is nothing to read now. A full disk closes the pipe.
  bool save_some() {
    std::array<char, 65536> buffer;
    const ssize_t size = ::read(pipe.get(), buffer.data(), buffer.size());
    if (size == 0 || (size > 0 && ::write(file.get(), buffer.data(), size) != size)) pipe.reset();
    return size > 0;
  }

  sys::Fd pipe;
  sys::Fd file;
};

/// Returns when `child` has ended. It does not wait for the pipes to close, since a helper may keep
/// them open.
void save_output(pid_t child, std::array<Spool, 2> spools) {
  const sys::Fd process(static_cast<int>(::syscall(SYS_pidfd_open, child, 0)));
  for (const Spool& spool : spools) ::fcntl(spool.pipe.get(), F_SETFL, O_NONBLOCK);
  while (spools[0].pipe || spools[1].pipe) {
    std::array<pollfd, 3> events = {{{spools[0].pipe.get(), POLLIN, 0},
                                     {spools[1].pipe.get(), POLLIN, 0},
                                     {process.get(), POLLIN, 0}}};
    sys::retry([&] { return ::poll(events.data(), events.size(), -1); });
    const bool has_ended = events[2].revents != 0;
    for (Spool& spool : spools) {
      while (spool.save_some() && has_ended) {
      }
    }
    if (has_ended) return;
  }
}

}  // namespace

void keep_run(const std::string& session, const sandbox::Inheritance& inherited) {
  ::prctl(PR_SET_NAME, "jail");  // The kernel has named it "exe".
  const RunFolder run(host::User::current(), session);
  const sys::Fd lock = ipc::duplicate(STDOUT_FILENO);
  sys::Fd channel = ipc::duplicate(STDIN_FILENO);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) sandbox::replace_with_null(fd);
  Start start;
  try {
    start = receive_order<Start>(channel.get());
  } catch (const Disconnected&) {
    // Home may have no record of the run, which would then reserve its copy for ever.
    run.remove();
    throw;
  }

  sys::Fd listener = net::host_socket(AF_UNIX, SOCK_STREAM, 0);
  if (!supervisor::reach_socket(listener.get(), run.folder.get(), "input", true) ||
      ::listen(listener.get(), SOMAXCONN) != 0)
    sys::throw_errno("listen in", run.path);
  sys::Pipe in = sys::make_pipe();
  sys::Pipe out = sys::make_pipe();
  sys::Pipe err = sys::make_pipe();
  const pid_t child = sys::check(::fork(), "fork");
  if (child == 0) {
    ::dup2(in.read.get(), STDIN_FILENO);
    ::dup2(out.write.get(), STDOUT_FILENO);
    ::dup2((start.streams == Start::Streams::one_output ? out : err).write.get(), STDERR_FILENO);
    for (sys::Pipe* pipe : {&in, &out, &err}) *pipe = {};
    listener.reset();
    supervise_visit(run, start, std::move(channel), inherited);
  }
  for (sys::Fd* unused : {&channel, &in.read, &out.write, &err.write}) unused->reset();
  std::signal(SIGPIPE, SIG_IGN);
  std::thread(feed_command, std::move(listener), std::move(in.write)).detach();
  const auto spool = [&](sys::Pipe& pipe, const char* name) {
    sys::Fd file = sys::try_open(run.folder.get(), name, O_WRONLY | O_CREAT, 0600);
    return Spool{std::move(pipe.read), std::move(file)};
  };
  save_output(child, {spool(out, "out"), spool(err, "err")});
  const int status = sys::wait_for(child);
  run.mark(RunFolder::kEnded);
  run.write("status", std::to_string(status));
  ::_exit(0);
}

}  // namespace jail::remote
