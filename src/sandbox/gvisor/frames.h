// The messages on the link: two pipes between the bridge, on the host's kernel, and the guest relay
// on gVisor's. The link is all that the sandbox holds of the host's, apart from files, so nothing
// else stands in the way of a checkpoint. The guest trusts the bridge. The bridge trusts nothing.
#pragma once

#include <variant>

#include "sandbox/messages.h"

namespace jail::sandbox::gvisor {

/// A stream joins a descriptor on one side to a descriptor on the other. The bridge gives its new
/// streams even numbers, and the guest odd ones.
using StreamId = uint64_t;
/// Init's channel and the command's terminal. Only these two go on in the copy of a sandbox.
constexpr StreamId kControlStream = 2;
constexpr StreamId kTerminalStream = 4;

/// What one side does with its descriptor of a stream.
enum class StreamKind {
  source,    ///< Reads it.
  sink,      ///< Writes it.
  socket,    ///< Both, as SOCK_STREAM.
  packets,   ///< Both, as SOCK_SEQPACKET. A packet may carry descriptors.
  terminal,  ///< Both. The guest has a PTY's master side, and the bridge another's slave side.
};

/// A descriptor in a packet. The receiver makes one of this kind, and passes its other end on.
struct Passed {
  StreamId id;
  StreamKind kind;
};

/// A listening socket: TCP, or if `path` is set, a Unix socket.
struct Endpoint {
  std::string address;  ///< 4 or 16 bytes in network order.
  uint16_t port = 0;
  std::string path;
  bool has_packets = false;
  auto operator<=>(const Endpoint&) const = default;  // NOLINT(modernize-use-nullptr)
};

namespace frame {

// About one stream.
struct Connect {
  StreamId id;
  Endpoint target;
};
struct Data {
  StreamId id;
  std::string bytes;
  std::vector<Passed> passed;
};
/// The sender has delivered this much, so as much more may be sent.
struct Credit {
  StreamId id;
  uint32_t size;
};
/// The sender's descriptor has no more input.
struct Shutdown {
  StreamId id;
};
/// The sender's descriptor has failed, and the stream is gone.
struct Reset {
  StreamId id;
};
struct TerminalModes {
  StreamId id;
  uint32_t input;
  uint32_t output;
  uint32_t local;
  std::string characters;
};
struct TerminalSize {
  StreamId id;
  std::string size;  ///< A struct winsize.
};

/// A query to the name server or its answer, with the socket address of the program that asked.
struct Datagram {
  std::string client;
  std::string bytes;
};

// From the bridge.
/// The first frame.
struct Launch {
  plan::LaunchSpec spec;
  Inheritance inherited;
  /// One for each standard stream that is neither closed nor the terminal.
  std::vector<Passed> streams;
  std::vector<int> ignored_signals;
  uint32_t umask;
  std::vector<std::pair<uint64_t, uint64_t>> limits;  ///< Each soft and hard rlimit.
  uint64_t max_processes;                             ///< 0 for no limit.
};
/// The supervisor's listeners, for which the guest is to listen too.
struct Listeners {
  std::vector<Endpoint> endpoints;
};
struct AskStatus {};
/// Send SIGTERM to every process.
struct Terminate {};
/// Answer with Quiet, and send nothing more until Wake, which is the next frame.
struct Quiesce {};
struct Wake {
  bool is_copy;  ///< The sandbox was restored meanwhile, so this is another bridge.
};

// From the guest.
struct Status {
  std::vector<Endpoint> servers;
  uint64_t write_mark;  ///< As Usage::write_mark().
  bool is_answer;
};
struct Quiet {};

}  // namespace frame

using Frame = std::variant<frame::Connect, frame::Data, frame::Credit, frame::Shutdown,
                           frame::Reset, frame::TerminalModes, frame::TerminalSize, frame::Datagram,
                           frame::Launch, frame::Listeners, frame::AskStatus, frame::Terminate,
                           frame::Quiesce, frame::Wake, frame::Status, frame::Quiet>;

}  // namespace jail::sandbox::gvisor
