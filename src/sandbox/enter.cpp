#include "sandbox/enter.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>

#include "sandbox/job.h"
#include "sys/signals.h"

namespace jail::sandbox {
namespace {

using Stream = Inheritance::Stream;

/// The signals that nohup or a shell may leave ignored.
constexpr int kIgnorable[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTSTP, SIGTTIN, SIGTTOU};

void set_variable(plan::LaunchSpec& spec, const std::string& name, const std::string& value) {
  std::erase_if(spec.environment, [&](const auto& entry) { return entry.value.name == name; });
  spec.environment.push_back({{name, value}});
}

/// Receives the caller's order::Exec, makes its streams this process's standard streams, and
/// rewrites `spec` to describe the new command.
Inheritance take_order(const InitChannel& caller, plan::LaunchSpec& spec) {
  const auto exec = await_order<order::Exec>(caller);
  const std::array streams = {&exec.streams.input, &exec.streams.output, &exec.streams.errors};
  Inheritance inherited;
  for (int fd = 0; fd < 3; ++fd) {
    const auto& [kind, file] = *streams.at(fd);
    inherited.streams.at(fd) = kind;
    file ? void(::dup2(file.get(), fd)) : replace_with_null(fd);
  }
  inherited.check();
  for (const int signal : kIgnorable)
    std::signal(signal, std::ranges::count(exec.ignored_signals, signal) > 0 ? SIG_IGN : SIG_DFL);

  for (const auto& [name, value] : exec.variables) set_variable(spec, name, value);
  if (::chdir(exec.directory.c_str()) == 0) set_variable(spec, "PWD", exec.directory);
  spec.argv = exec.argv;
  for (const auto& [variable, origin] : spec.environment) {
    if (spec.argv.empty() && variable.name == "SHELL" &&
        ::access(variable.value.c_str(), X_OK) == 0)
      spec.argv = {variable.value};
  }
  if (spec.argv.empty()) spec.argv = {"/bin/sh"};
  spec.program = spec.argv.front();
  spec.program_error = 0;
  return inherited;
}

void run_leader(plan::LaunchSpec spec, std::span<const sock_filter> filter,
                const InitChannel& caller) {
  close_all_but({0, 1, 2, caller.fd()});
  // Block every signal, so that the leader survives one that is sent to the whole jail and can
  // still report its command's exit.
  sigset_t all;
  sigfillset(&all);
  sys::SignalReader signals(all);
  sys::check(::setsid(), "start a session");
  const Inheritance inherited = take_order(caller, spec);
  sys::Fd terminal = open_terminal(inherited, caller);
  take_terminal(terminal, inherited);
  Job job(spec, inherited, filter, std::move(terminal), caller);
  for (;;) {
    std::array<pollfd, 2> events = {{{signals.fd(), POLLIN, 0}, {caller.fd(), POLLIN, 0}}};
    sys::check(sys::retry([&] { return ::poll(events.data(), events.size(), -1); }), "wait");
    if (const auto signal = signals.next()) {
      job.on_signal(*signal);
      if (job.status()) return void(caller.send(report::Exited{*job.status()}));
    }
    if (events[1].revents == 0) continue;
    const auto message = caller.receive();
    // The caller has gone, so the command ends, as it would if jail were killed.
    if (!message) return job.signal_group(SIGKILL);
    job.obey(*message);
  }
}

}  // namespace

order::Exec::Streams streams_to_pass(const std::array<Stream, 3>& kinds,
                                     const std::array<int, 3>& files) {
  const auto stream = [&](int fd) -> order::Exec::Stream {
    const bool is_passed = kinds.at(fd) == Stream::same && files.at(fd) >= 0;
    return {kinds.at(fd), is_passed ? ipc::duplicate(files.at(fd)) : sys::Fd()};
  };
  return {stream(STDIN_FILENO), stream(STDOUT_FILENO), stream(STDERR_FILENO)};
}

std::vector<int> ignored_signals() {
  std::vector<int> ignored;
  for (const int signal : kIgnorable) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) ignored.push_back(signal);
  }
  return ignored;
}

void fork_leader(const plan::LaunchSpec& spec, std::span<const sock_filter> filter,
                 const InitChannel& caller) {
  pid_t pid = -1;
  try {
    pid = sys::check(::fork(), "start another process in the jail");
    if (pid == 0) run_leader(spec, filter, caller);
  } catch (const std::exception& error) {
    report_failure(caller, error);
  }
  if (pid == 0) ::_exit(0);
}

}  // namespace jail::sandbox
