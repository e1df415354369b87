// The messages between the supervisor and init, and likewise between a caller and the leader that
// init has forked for it (see enter.h). Init trusts its orders. Reports come from inside the jail,
// so they are checked against their types and trusted no further.
#pragma once

#include <chrono>
#include <variant>

#include "ipc/channel.h"
#include "plan/launch_spec.h"
#include "sandbox/inheritance.h"

namespace jail::ipc {

/// Leaves out the arguments and the variables, which are pointers into the sender's memory.
template <>
struct Wire<sandbox::Inheritance> {
  struct Fields {
    std::vector<sandbox::Inheritance::Stream> streams;
    std::vector<int> blocked_signals;
    bool ignores_children;
  };
  static Fields pack(const sandbox::Inheritance& inherited);
  static sandbox::Inheritance unpack(const Fields& sent);
};

}  // namespace jail::ipc

namespace jail::sandbox {

/// A caller and a leader may be of different builds. Raise this whenever Order or Report changes
/// its alternatives, or a message that those two exchange changes its fields.
constexpr int kEnterProtocol = 3;

/// The descriptors that init hands over before it is ready.
enum class Handle {
  run_folder,      ///< plan::kRunFolder.
  terminal,        ///< The PTY's master side, if there is a terminal.
  ephemeral_home,  ///< The home, if it is in memory.
  private_parent,  ///< LaunchSpec::private_parent, if there is one.
  // For MaskMounts.
  user_namespace,
  mount_namespace,
  root,
  staging_dir,
  // For a helper whose processes are to count as the jail's.
  pid_namespace,
  net_namespace,
  seccomp_listener,  ///< For LaunchSpec::notified_calls, if the kernel gave one.
  write_monitor,     ///< The channel to the write monitor, if the run has one.
  count,
};

namespace order {

/// The first order to init in the namespace back end. Its id maps have been written by then.
struct Build {
  plan::LaunchSpec spec;
};
/// The first order to the reaper, which forks init.
struct ForkInit {
  pid_t supervisor;
  Inheritance inherited;
  plan::LaunchSpec spec;
};
/// The first order to a leader. It answers with the PTY if a stream is a terminal.
struct Exec {
  struct Stream {
    Inheritance::Stream kind;
    sys::Fd file;  ///< Empty for /dev/null, and unless the kind is `same`.
  };
  struct Streams {
    Stream input;
    Stream output;
    Stream errors;
  };

  sys::Strings argv;  ///< Empty for the user's shell.
  /// If this is empty or missing in the jail, the first command's directory is used.
  std::string directory;
  std::vector<policy::Variable> variables;  ///< On top of the first command's.
  Streams streams;
  std::vector<int> ignored_signals;
};

// To init or to a leader, about its command.
struct Start {
  /// Whether the command becomes its terminal's foreground process group.
  bool foreground = false;
  sys::Fd exec_pipe;  ///< A descriptor that closes once execve has succeeded or failed.
  /// Descriptors for the command, each with the number that it has there.
  std::vector<std::pair<int, sys::Fd>> descriptors;
};
struct Signal {
  int number;
  bool whole_job;  ///< To the command's process group.
};
struct Resume {
  bool foreground;
};

// To init, about the whole jail.
/// Fork a leader for the caller at the other end of this socket. Once the jail is stopping, the
/// caller gets an error with the code ESHUTDOWN instead.
struct Enter {
  sys::Fd caller;
};
/// Stop every process, or continue them.
struct Freeze {
  bool frozen;
};
/// Ask every process to end, and kill those that are left after `grace`.
struct Stop {
  std::chrono::milliseconds grace;
};
/// Once the command has ended, treat the remaining processes as Stop does.
struct Linger {
  std::chrono::milliseconds grace;
};

}  // namespace order

namespace report {

/// The first report of an init that the reaper has forked. If that process then becomes the write
/// monitor, its child reports again.
struct Born {
  pid_t pid;
};
struct Handover {
  Handle handle;
  sys::Fd file;
};
/// The jail is built, and init waits for order::Start.
struct Ready {};
/// The command has been stopped.
struct Stopped {
  int signal;
};
/// An order::Freeze has been carried out.
struct Frozen {};
struct Exited {
  int status;                 ///< The command's wait status.
  uint64_t left_running = 0;  ///< How many other processes were ended with it.
};

}  // namespace report

using Order =
    std::variant<order::Exec, order::Start, order::Signal, order::Resume, order::Build,
                 order::ForkInit, order::Enter, order::Freeze, order::Stop, order::Linger>;
/// An error says why the jail could not be built, or why the command could not start.
using Report = std::variant<sys::Error, report::Handover, report::Stopped, report::Exited,
                            report::Born, report::Ready, report::Frozen>;

/// The end that the supervisor or a caller has.
using ControlChannel = ipc::Channel<Order, Report>;
/// The end that init or a leader has.
using InitChannel = ControlChannel::Peer;

/// The arguments of socket(2), which init calls in the jail's network namespace.
struct SocketKind {
  int domain;
  int type;
  int protocol;
  bool operator==(const SocketKind&) const = default;
};
struct NewSocket {
  int error;  ///< The errno, or 0.
  sys::Fd socket;
};
/// Sockets have a channel of their own, so that the supervisor can wait for one without reading
/// reports.
using SocketChannel = ipc::Channel<SocketKind, NewSocket>;

/// Converts any exception to an error that is short enough for a confined process to send.
sys::Error to_failure(const std::exception& error);
/// Sends the error, for a process that is about to exit. It does not throw.
void report_failure(const InitChannel& control, const std::exception& error);

/// Receives the next order, which must be a Message, or else this throws. Exits if the other end
/// has gone.
template <class Message>
Message await_order(const InitChannel& control) {
  std::optional<Message> message = control.expect<Message>();
  if (!message) ::_exit(1);
  return std::move(*message);
}

}  // namespace jail::sandbox
