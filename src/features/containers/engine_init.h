// The first process in the engine's namespaces. It starts podman, reaps, and makes sockets in the
// engine's network for the relay. It has no more power than a privileged container, and trusts only
// the relay and the supervisor's signals.
#pragma once

#include <csignal>

#include "features/containers/protocol.h"
#include "sandbox/messages.h"

namespace jail::containers {

/// Init stops every other process of the engine at the first, and continues them at the second.
constexpr int kPauseSignal = SIGUSR1;
constexpr int kResumeSignal = SIGUSR2;

/// Waits for a byte on `release` before it starts podman on the socket `api`, and exits when podman
/// does. Its errors go to kEngineLog.
[[noreturn]] void run_engine_init(const StartEngine& order, int api, int release,
                                  const sandbox::SocketChannel::Peer& sockets);

}  // namespace jail::containers
