#pragma once

#include <array>
#include <span>

#include "plan/launch_spec.h"
#include "sandbox/channel.h"
#include "sandbox/inheritance.h"
#include "sandbox/seccomp.h"

/// Further commands in a running jail. Init forks a leader for each, so that they have its
/// namespaces, Landlock domain and limits by birth. Over a channel of its own, a leader then is to
/// its caller what init is to the supervisor.
namespace jail::sandbox {

/// Callers and leaders may be of different builds. Change this whenever what they say changes.
constexpr int kEnterProtocol = 1;

struct ExecRequest {
  sys::Strings argv;       ///< Empty for the user's shell.
  std::string directory;   ///< Where the first command started, if this is empty or not inside.
  sys::Strings variables;  ///< NAME=VALUE, on top of the first command's.
  std::array<Inheritance::Stream, 3> kinds{};
  std::array<int, 3> streams{0, 1, 2};  ///< Passed in where the kind is `same`.
  bool keep_ignored_signals = true;
};

/// The leader answers with the PTY, if a stream is a terminal, and then waits for `start`.
void send_exec_request(const Channel& leader, const ExecRequest& order);

/// Forks a leader for the caller at the other end of `caller`. For init.
void fork_leader(const plan::LaunchSpec& spec, std::span<const sock_filter> filter,
                 const Channel& caller);

/// A list of strings of any size, as a file in memory, to go with a message.
sys::Fd pack(const sys::Strings& strings);
sys::Strings unpack(int fd);

}  // namespace jail::sandbox
