#include "sandbox/jail.h"

#include "sandbox/checks.h"

namespace jail::sandbox {

std::pair<InitChannel, SocketChannel::Peer> Jail::open_channels() {
  auto [control, inits_control] = ControlChannel::pair();
  auto [sockets, inits_sockets] = SocketChannel::pair();
  control_ = ControlChannel(control.release(), ipc::kMaxInlineSize);
  sockets_ = SocketChannel(sockets.release(), ipc::kMaxInlineSize);
  return {std::move(inits_control), std::move(inits_sockets)};
}

sys::Error Jail::with_advice(const sys::Error& error) const {
  // Out of descriptors, the kernel checks would fail too and blame the kernel. Descriptors in
  // flight over Unix sockets count against the same limit (ETOOMANYREFS).
  if (error.code() == EMFILE || error.code() == ETOOMANYREFS)
    return sys::Error(error.what(), "raise the limit: ulimit -n", EMFILE);
  return sys::Error(error.what(),
                    error.fix().empty() ? launch_advice(!has_namespaces_) : error.fix(),
                    error.code());
}

sys::Task<sys::Fd> Jail::checkpoint(sys::Loop& /*loop*/) {
  throw sys::Error("at this level of isolation, a session's processes cannot be copied",
                   "start the session with --isolation gvisor, or fork without --live");
}

void Jail::throw_failure() const {
  while (const auto message = control_.receive()) {
    if (const auto* failure = std::get_if<sys::Error>(&*message)) throw with_advice(*failure);
  }
  throw sys::Error("the jail's init has died");
}

void Jail::await_ready() {
  while (auto message = control_.receive()) {
    if (std::holds_alternative<report::Ready>(*message)) {
      running_ = true;
      return;
    }
    if (const auto* failure = std::get_if<sys::Error>(&*message)) throw with_advice(*failure);
    if (const auto* born = std::get_if<report::Born>(&*message)) {
      pid_ = born->pid;
      continue;
    }
    auto* handover = std::get_if<report::Handover>(&*message);
    if (handover == nullptr) ipc::throw_malformed("it comes out of turn");
    errno = EMFILE;  // The kernel drops a descriptor that this process has no room for.
    if (!handover->file) sys::throw_errno("get hold of the jail");
    handles_.at(static_cast<size_t>(handover->handle)) = std::move(handover->file);
  }
  throw_failure();
}

}  // namespace jail::sandbox
