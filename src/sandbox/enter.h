// Further commands in a running jail. Init forks a leader for each, so that they have its
// namespaces, Landlock domain and limits by birth. Over a channel of its own, a leader then is to
// its caller what init is to the supervisor. It trusts the caller, who is outside the jail.
#pragma once

#include <array>
#include <span>

#include "sandbox/messages.h"
#include "sandbox/seccomp.h"

namespace jail::sandbox {

/// For order::Exec: copies of `files` where the kind is `same`. -1 stands for /dev/null.
order::Exec::Streams streams_to_pass(const std::array<Inheritance::Stream, 3>& kinds,
                                     const std::array<int, 3>& files);
/// For order::Exec: the signals that nohup or a shell has left ignored in this process.
std::vector<int> ignored_signals();

/// Forks a leader for the caller at the other end of `caller`. For init.
void fork_leader(const plan::LaunchSpec& spec, std::span<const sock_filter> filter,
                 const InitChannel& caller);

}  // namespace jail::sandbox
