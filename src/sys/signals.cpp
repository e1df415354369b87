#include "sys/signals.h"

namespace jail::sys {

sigset_t signal_set(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

SignalReader::SignalReader(const sigset_t& signals)
    : fd_(own(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "watch signals")) {
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

std::optional<signalfd_siginfo> SignalReader::next() {
  signalfd_siginfo info{};
  if (::read(fd_.get(), &info, sizeof info) != sizeof info) return {};
  return info;
}

void raise_with_default_action(int signal, pid_t target) {
  const sigset_t one = signal_set({signal});
  sigset_t before;
  const auto handler = std::signal(signal, SIG_DFL);
  ::kill(target, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &one, &before);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (handler != SIG_ERR) std::signal(signal, handler);
}

}  // namespace jail::sys
