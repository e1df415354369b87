#include "sandbox/init.h"

#include <fcntl.h>
#include <poll.h>

#include "sandbox/init_children.h"
#include "sandbox/job.h"
#include "sandbox/monitor/calls.h"
#include "sandbox/process_tree.h"
#include "sys/files.h"
#include "sys/signals.h"

namespace jail::sandbox {

void send_socket(const SocketChannel::Peer& sockets, const SocketKind& kind) {
  sys::Fd socket(::socket(kind.domain, kind.type | SOCK_CLOEXEC, kind.protocol));
  const int error = socket ? 0 : errno;
  sockets.send({error, std::move(socket)});
}

void hand_over(const InitChannel& control, Handle handle, sys::Fd fd) {
  if (fd) control.send(report::Handover{handle, std::move(fd)});
}

void allow_redirected_files(const Inheritance& inherited, Landlock& landlock) {
  for (int fd = 0; fd < 3; ++fd) {
    const mode_t mode = sys::stat_of(fd).st_mode;
    if (inherited.streams.at(fd) != Inheritance::Stream::same || S_ISSOCK(mode)) continue;
    const int access = sys::check(::fcntl(fd, F_GETFL), "inspect a stream") & O_ACCMODE;
    if (access != O_WRONLY) landlock.allow(fd, Landlock::Use::read);
    if (access != O_RDONLY) landlock.allow(fd, Landlock::Use::append);
  }
}

void add_notified_calls(const plan::LaunchSpec& spec, bool binds, SeccompRules& rules) {
  if (spec.monitors_writes) monitor::add_refusals(rules);
  for (const auto& call : spec.notified_calls) rules.add(call, SECCOMP_RET_USER_NOTIF);
  if (spec.monitors_writes) monitor::add_write_rules(rules, binds);
}

int serve(const plan::LaunchSpec& spec, const Inheritance& inherited, sys::Fd terminal,
          const InitChannel& control, const SocketChannel::Peer& sockets,
          const monitor::Process& monitor, sys::Fd (*install_listener)(const plan::LaunchSpec&)) {
  // SIGTTOU is blocked because tcsetpgrp() from a background process group would otherwise stop
  // init.
  sys::SignalReader signals(sys::signal_set({SIGCHLD, SIGHUP, SIGWINCH, SIGTTOU}));
  const Filter filter = spec.syscalls ? compile_filter(*spec.syscalls) : Filter();
  Job job(spec, inherited, filter, std::move(terminal), control);
  exclude_write_monitor(monitor.child());
  InitChildren children(spec, filter, job, control);
  // The notifying filter goes on init itself, so that one seccomp listener covers every process in
  // the jail. It comes last because the supervisor does not answer notifications yet.
  sys::Fd listener = install_listener(spec);
  if (spec.monitors_writes) monitor.serve(listener.get());
  hand_over(control, Handle::seccomp_listener, std::move(listener));
  control.send(report::Ready{});
  // Init itself can run under the default filter, so it installs that now: every process inherits
  // it, and the kernel compiles it while the supervisor gets ready. A custom filter may refuse
  // calls that init needs, so only the command installs that.
  if (filter.empty()) install_filter(default_filter());
  while (!children.are_done()) {
    std::array<pollfd, 4> events = {{{signals.fd(), POLLIN, 0},
                                     {control.fd(), POLLIN, 0},
                                     {sockets.fd(), POLLIN, 0},
                                     {monitor.fd(), POLLIN, 0}}};
    const int timeout = children.timeout();
    sys::check(sys::retry([&] { return ::poll(events.data(), events.size(), timeout); }), "wait");
    if (events[3].revents != 0)
      throw sys::Error("the write monitor has died, so the command was ended");
    if (const auto signal = signals.next()) job.on_signal(*signal);
    monitor.continue_if_stopped();
    if (events[1].revents != 0) {
      auto message = control.receive();
      if (!message) ::_exit(1);
      children.obey(std::move(*message));
    }
    if (events[2].revents != 0) {
      const auto kind = sockets.receive();
      if (!kind) ::_exit(1);
      send_socket(sockets, *kind);
    }
  }
  return job.status().value_or(SIGKILL);
}

}  // namespace jail::sandbox
