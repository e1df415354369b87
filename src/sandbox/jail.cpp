#include "sandbox/jail.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>

#include "sandbox/checks.h"
#include "sandbox/identity.h"
#include "sandbox/landlock_only/reaper.h"
#include "sandbox/spec_file.h"
#include "sys/process.h"

namespace jail::sandbox {
namespace {

using Type = Message::Type;

constexpr long kNamespaces =
    CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP;

sys::Error with_advice(const sys::Error& error, bool landlock_only) {
  // The checks would fail for the same reason, and blame the kernel.
  if (error.code() == EMFILE) return sys::Error(error.what(), "raise the limit: ulimit -n", EMFILE);
  return sys::Error(error.what(), error.fix().empty() ? launch_advice(landlock_only) : error.fix(),
                    error.code());
}

}  // namespace

Jail::Jail(const Inheritance& inherited) : inherited_(inherited) {
  const auto [control, sockets] = open_channels();
  try {
    pid_ = static_cast<pid_t>(
        sys::check(::syscall(SYS_clone, kNamespaces | SIGCHLD, 0, 0, 0, 0), "make namespaces"));
    if (pid_ == 0) run_init(inherited, control, sockets);
  } catch (const sys::Error& error) {
    clone_failure_ = error;
  }
}

Jail::~Jail() { end(); }

/// Returns init's ends.
std::pair<Channel, Channel> Jail::open_channels() {
  std::pair<Channel, Channel> theirs;
  std::tie(control_, theirs.first) = Channel::pair();
  std::tie(sockets_, theirs.second) = Channel::pair();
  return theirs;
}

void Jail::build(const plan::LaunchSpec& spec) {
  spec.is_landlock() ? start_reaper(spec) : send_spec(spec);
}

void Jail::send_spec(const plan::LaunchSpec& spec) try {
  inherited_.check();
  if (clone_failure_) throw *clone_failure_;
  try {
    map_ids(pid_, spec);
  } catch (...) {
    end();
    // Init may have failed first, which takes its files in /proc away.
    if (const auto message = control_.has_input() ? control_.receive() : std::nullopt)
      throw failure_in(*message);
    throw;
  }
  if (control_.send(Type::spec, 0, {}, write_spec(spec).get())) return;
  end();
  throw_failure();
} catch (const sys::Error& error) {
  throw with_advice(error, false);
}

void Jail::start_reaper(const plan::LaunchSpec& spec) try {
  end();  // The init that has namespaces.
  inherited_.check();
  {
    auto [control, sockets] = open_channels();
    const pid_t supervisor = ::getpid();
    reaper_ = sys::check(::fork(), "start the jail");
    if (reaper_ == 0)
      run_reaper(supervisor, spec, inherited_, std::move(control), std::move(sockets));
  }
  const auto first = control_.receive();
  if (first && first->type == Type::born) pid_ = first->number;
  if (pid_ != 0) return;
  end();
  throw first ? failure_in(*first) : sys::Error("the jail's keeper has died");
} catch (const sys::Error& error) {
  throw with_advice(error, true);
}

void Jail::end() {
  if (reaper_ != 0) {
    for (const int signal : {SIGTERM, SIGCONT}) ::kill(reaper_, signal);
    sys::wait_for(reaper_);
    reaper_ = pid_ = 0;
  }
  if (pid_ == 0) return;
  // The kernel kills a pid namespace with its init, and lets init be reaped only when it is empty.
  ::kill(pid_, SIGKILL);
  sys::wait_for(pid_);
  pid_ = 0;
}

void Jail::throw_failure() {
  while (const auto message = control_.receive()) {
    if (message->type == Type::failed) throw with_advice(failure_in(*message), reaper_ != 0);
  }
  throw sys::Error("the jail's init has died");
}

sys::Fd Jail::receive_socket() {
  auto message = sockets_.receive();
  if (!message) {
    if (running_) throw sys::Error("the jail has ended", {}, ESRCH);
    throw_failure();
  }
  // The kernel drops a descriptor that this process has no room for.
  errno = message->number != 0 ? message->number : EMFILE;
  if (!message->fd) sys::throw_errno("make a socket in the jail");
  return std::move(message->fd);
}

sys::Fd Jail::socket(int domain, int type, int protocol) {
  if (reaper_ != 0)
    return sys::own(::socket(domain, type | SOCK_CLOEXEC, protocol), "make a socket");
  if (!stock_) {
    stock_.emplace();
    for (const auto& kind : kFirstSockets) stock_->emplace_back(kind, receive_socket());
  }
  const SocketKind wanted{domain, type & ~(SOCK_CLOEXEC | SOCK_NONBLOCK), protocol};
  for (auto& [kind, fd] : *stock_) {
    if (kind != wanted || !fd) continue;
    if ((type & SOCK_NONBLOCK) != 0) ::fcntl(fd.get(), F_SETFL, O_NONBLOCK);
    return std::move(fd);
  }
  const SocketKind request{domain, type, protocol};
  sockets_.send(Type::want_socket, 0, {reinterpret_cast<const char*>(&request), sizeof request});
  return receive_socket();
}

sys::Fd Jail::copy(Handle handle) const {
  const sys::Fd& held = handles_.at(static_cast<size_t>(handle));
  return held ? sys::own(::fcntl(held.get(), F_DUPFD_CLOEXEC, 3), "get hold of the jail")
              : sys::Fd();
}

void Jail::await_ready() {
  while (auto message = control_.receive()) {
    if (message->type == Type::ready) {
      running_ = true;
      return;
    }
    if (message->type != Type::descriptor) throw with_advice(failure_in(*message), reaper_ != 0);
    errno = EMFILE;  // As for a socket.
    if (!message->fd) sys::throw_errno("get hold of the jail");
    handles_.at(message->number) = std::move(message->fd);
  }
  throw_failure();
}

}  // namespace jail::sandbox
