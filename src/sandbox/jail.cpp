#include "sandbox/jail.h"

#include "sandbox/checks.h"

namespace jail::sandbox {

std::pair<Channel, Channel> Jail::open_channels() {
  std::pair<Channel, Channel> theirs;
  std::tie(control_, theirs.first) = Channel::pair();
  std::tie(sockets_, theirs.second) = Channel::pair();
  return theirs;
}

sys::Error Jail::with_advice(const sys::Error& error) const {
  // The checks would fail for the same reason, and blame the kernel.
  if (error.code() == EMFILE) return sys::Error(error.what(), "raise the limit: ulimit -n", EMFILE);
  return sys::Error(error.what(),
                    error.fix().empty() ? launch_advice(!has_namespaces_) : error.fix(),
                    error.code());
}

void Jail::throw_failure() const {
  while (const auto message = control_.receive()) {
    if (message->type == Message::Type::failed) throw with_advice(failure_in(*message));
  }
  throw sys::Error("the jail's init has died");
}

void Jail::await_ready() {
  while (auto message = control_.receive()) {
    if (message->type == Message::Type::ready) {
      running_ = true;
      return;
    }
    if (message->type != Message::Type::descriptor) throw with_advice(failure_in(*message));
    errno = EMFILE;  // The kernel drops a descriptor that this process has no room for.
    if (!message->fd) sys::throw_errno("get hold of the jail");
    handles_.at(message->number) = std::move(message->fd);
  }
  throw_failure();
}

}  // namespace jail::sandbox
