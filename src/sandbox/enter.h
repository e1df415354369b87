// Runs further commands in a running jail, for `jail enter` and services. Init forks a session
// leader for each, which inherits init's namespaces, Landlock domain and limits. The leader takes
// orders from its caller over a channel of its own, as init does from the supervisor. It trusts the
// caller, who is outside the jail.
#pragma once

#include <array>
#include <span>

#include "sandbox/messages.h"
#include "sandbox/seccomp.h"

namespace jail::sandbox {

/// Builds the streams of an order::Exec. Each of `files` whose kind is `same` is duplicated, and -1
/// stands for /dev/null.
order::Exec::Streams streams_to_pass(const std::array<Inheritance::Stream, 3>& kinds,
                                     const std::array<int, 3>& files);
/// For order::Exec: the signals that nohup or a shell has left ignored in this process.
std::vector<int> ignored_signals();

/// Forks a leader for the caller at the other end of `caller`. For init.
void fork_leader(const plan::LaunchSpec& spec, std::span<const sock_filter> filter,
                 const InitChannel& caller);

}  // namespace jail::sandbox
