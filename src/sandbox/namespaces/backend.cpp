#include "sandbox/namespaces/backend.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "ipc/background_close.h"
#include "sandbox/namespaces/init.h"
#include "sandbox/namespaces/jail.h"
#include "sys/process.h"

namespace jail::sandbox {
namespace {

// CLONE_NEWNET is left out: that namespace is the slowest to make, so init unshares it while the
// supervisor goes on.
constexpr long kNamespaces =
    CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP;

}  // namespace

NamespaceJail::NamespaceJail(const Inheritance& inherited) : Jail(true), inherited_(inherited) {
  const auto [control, sockets] = open_channels();
  // Only root could write the id maps of a child that is not dumpable. No secret has been read yet.
  ::prctl(PR_SET_DUMPABLE, 1);
  try {
    pid_ = static_cast<pid_t>(
        sys::check(::syscall(SYS_clone, kNamespaces | SIGCHLD, 0, 0, 0, 0), "make namespaces"));
    if (pid_ == 0) run_init(inherited, control, sockets);
  } catch (const sys::Error& error) {
    clone_failure_ = error;
  }
  sys::check(::prctl(PR_SET_DUMPABLE, 0), "close jail's memory");
}

NamespaceJail::NamespaceJail(NamespaceJail&& unbuilt) noexcept
    : Jail(true),
      inherited_(unbuilt.inherited_),
      clone_failure_(std::move(unbuilt.clone_failure_)) {
  control_ = std::move(unbuilt.control_);
  sockets_ = std::move(unbuilt.sockets_);
  pid_ = std::exchange(unbuilt.pid_, 0);
}

NamespaceJail::~NamespaceJail() {
  NamespaceJail::end();
  // The mounts go with the namespace, and unmounting a draft syncs the whole filesystem beneath it.
  take(Handle::root).reset();
  ipc::close_in_background(take(Handle::mount_namespace));
}

void NamespaceJail::build(const plan::LaunchSpec& spec) try {
  spec_ = &spec;
  inherited_.check();
  if (clone_failure_) throw *clone_failure_;
  try {
    map_ids(pid_, spec, more_ids_);
  } catch (...) {
    end();
    // If init failed first, its files in /proc are gone, and its own error is the one to report.
    const auto message = control_.has_input() ? control_.receive() : std::nullopt;
    if (message && std::holds_alternative<sys::Error>(*message))
      throw std::get<sys::Error>(*message);
    throw;
  }
  if (control_.send(order::Build{spec})) return;
  end();
  throw_failure();
} catch (const sys::Error& error) {
  throw with_advice(error);
}

sys::Fd NamespaceJail::receive_socket() {
  auto message = sockets_.receive();
  if (!message) {
    if (running_) throw sys::Error("the jail has ended", {}, ESRCH);
    throw_failure();
  }
  // The kernel drops a descriptor that this process has no room for.
  errno = message->error != 0 ? message->error : EMFILE;
  if (!message->socket) sys::throw_errno("make a socket in the jail");
  return std::move(message->socket);
}

sys::Fd NamespaceJail::socket(int domain, int type, int protocol) {
  if (!first_sockets_) {
    first_sockets_.emplace();
    for (const auto& kind : kFirstSockets) first_sockets_->emplace_back(kind, receive_socket());
  }
  const SocketKind wanted{domain, type & ~(SOCK_CLOEXEC | SOCK_NONBLOCK), protocol};
  for (auto& [kind, fd] : *first_sockets_) {
    if (kind != wanted || !fd) continue;
    if ((type & SOCK_NONBLOCK) != 0) ::fcntl(fd.get(), F_SETFL, O_NONBLOCK);
    return std::move(fd);
  }
  sockets_.send({domain, type, protocol});
  return receive_socket();
}

void NamespaceJail::end() {
  if (pid_ == 0) return;
  // When pid 1 dies, the kernel kills every process in its namespace, and it can be reaped only
  // once they are gone.
  ::kill(pid_, SIGKILL);
  sys::wait_for(pid_);
  pid_ = 0;
}

namespace {

class NamespaceBackend final : public plan::Backend {
 public:
  const char* name() const override { return "full"; }
  plan::Capabilities can() const override {
    return {.mounts = true, .own_network = true, .own_ids = true, .side_jails = true};
  }
  bool exposes_sockets() const override { return landlock_abi() < kAbiGuardsSockets; }
  std::unique_ptr<Jail> make_jail(const Inheritance& inherited) const override {
    return std::make_unique<NamespaceJail>(inherited);
  }
};

}  // namespace

const plan::Backend& namespace_backend() {
  static const NamespaceBackend backend;
  return backend;
}

}  // namespace jail::sandbox
