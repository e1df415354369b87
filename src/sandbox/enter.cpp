#include "sandbox/enter.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>

#include "sandbox/job.h"
#include "sys/files.h"
#include "sys/signals.h"

namespace jail::sandbox {
namespace {

using Type = Message::Type;
using Stream = Inheritance::Stream;

/// Those that nohup and shells leave ignored.
constexpr int kIgnorable[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTSTP, SIGTTIN, SIGTTOU};

int ignored_signals() {
  int ignored = 0;
  for (const int signal : kIgnorable) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) ignored |= 1 << signal;
  }
  return ignored;
}

void set_variable(plan::LaunchSpec& spec, const std::string& name, const std::string& value) {
  std::erase_if(spec.environment, [&](const auto& entry) { return entry.value.name == name; });
  spec.environment.push_back({{name, value}});
}

/// Takes the caller's streams for this process's own, and makes `plan` that of the new command.
Inheritance take_order(const Channel& caller, plan::LaunchSpec& spec) {
  Inheritance inherited;
  for (int fd = 0; fd < 3; ++fd) {
    const Message stream = caller.expect(Type::descriptor);
    inherited.streams.at(fd) = static_cast<Stream>(stream.number);
    stream.fd ? void(::dup2(stream.fd.get(), fd)) : replace_with_null(fd);
  }
  inherited.check();
  const Message order = caller.expect(Type::exec_request);
  for (const int signal : kIgnorable)
    std::signal(signal, (order.number & (1 << signal)) != 0 ? SIG_IGN : SIG_DFL);

  const sys::Strings words = unpack(order.fd.get());
  const auto argv = words.begin() + 2 + std::stol(words.at(1));
  for (auto variable = words.begin() + 2; variable != argv; ++variable) {
    const size_t equals = variable->find('=');
    set_variable(spec, variable->substr(0, equals), variable->substr(equals + 1));
  }
  if (::chdir(words[0].c_str()) == 0) set_variable(spec, "PWD", words[0]);
  spec.argv.assign(argv, words.end());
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

void lead(plan::LaunchSpec spec, std::span<const sock_filter> filter, const Channel& caller) {
  close_all_but({0, 1, 2, caller.fd()});
  // What is sent to every process in the jail must leave it to report its command's end.
  sigset_t all;
  sigfillset(&all);
  sys::SignalReader signals(all);
  sys::check(::setsid(), "start a session");
  const Inheritance inherited = take_order(caller, spec);
  Job job(spec, inherited, filter, open_terminal(inherited, caller), caller);
  for (;;) {
    std::array<pollfd, 2> events = {{{signals.fd(), POLLIN, 0}, {caller.fd(), POLLIN, 0}}};
    sys::check(sys::retry([&] { return ::poll(events.data(), events.size(), -1); }), "wait");
    if (const auto signal = signals.next()) {
      job.on_signal(*signal);
      if (job.status()) return void(caller.send(Type::exited, *job.status()));
    }
    if (events[1].revents == 0) continue;
    const auto message = caller.receive();
    if (!message) return job.signal_group(SIGKILL);  // As if jail itself had been killed.
    job.obey(*message);
  }
}

}  // namespace

void send_exec_request(const Channel& leader, const ExecRequest& order) {
  for (int fd = 0; fd < 3; ++fd) {
    const Stream kind = order.kinds.at(fd);
    leader.send(Type::descriptor, static_cast<int>(kind), {},
                kind == Stream::same ? order.streams.at(fd) : -1);
  }
  sys::Strings words = {order.directory, std::to_string(order.variables.size())};
  words.insert(words.end(), order.variables.begin(), order.variables.end());
  words.insert(words.end(), order.argv.begin(), order.argv.end());
  leader.send(Type::exec_request, order.keep_ignored_signals ? ignored_signals() : 0, {},
              pack(words).get());
}

void fork_leader(const plan::LaunchSpec& spec, std::span<const sock_filter> filter,
                 const Channel& caller) {
  pid_t pid = -1;
  try {
    pid = sys::check(::fork(), "start another process in the jail");
    if (pid == 0) lead(spec, filter, caller);
  } catch (const std::exception& error) {
    caller.send_failure(error);
  }
  if (pid == 0) ::_exit(0);
}

sys::Fd pack(const sys::Strings& strings) {
  sys::Fd file = sys::own(::memfd_create("order", MFD_CLOEXEC), "make a file in memory");
  std::string bytes;
  for (const auto& string : strings) bytes += string + '\0';
  sys::write_all(file.get(), bytes, "a file in memory");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

sys::Strings unpack(int fd) {
  const std::string bytes = sys::read_all(fd, "a file in memory");
  sys::Strings strings;
  for (size_t at = 0; at < bytes.size(); at += strings.back().size() + 1)
    strings.emplace_back(bytes.c_str() + at);
  return strings;
}

}  // namespace jail::sandbox
