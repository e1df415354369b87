#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sys/fd.h"

namespace jail::sandbox {

/// Everything that the supervisor and init say to each other.
struct Message {
  enum class Type : int32_t {
    // From the supervisor.
    /// The id maps are written, and `fd` holds a plan.
    spec,
    /// Run the command; `number` is 1 to put it in its terminal's foreground. `fd`, if there is
    /// one, is closed once the program has been loaded, or has failed to be.
    start,
    signal,        ///< Send signal `number` to the command.
    signal_job,    ///< The same, to its process group.
    resume,        ///< Continue the command; `number` as for start.
    want_socket,   ///< `text` holds a SocketKind.
    enter,         ///< `fd` is a channel, on which a leader is to serve a guest; see guest.h.
    exec_request,  ///< To a leader: `fd` holds what to run, and `number` the signals to ignore.
    freeze,        ///< Stop every process if `number` is 1; with 0, continue them.
    stop,          ///< Ask every process to end, and kill them after `number` milliseconds.
    linger,        ///< Do the same for the rest when the command has ended.
    // From init.
    born,        ///< Beneath a keeper; `number` is its pid.
    descriptor,  ///< Carries `fd`; `number` is a Handle, or for a socket an errno.
    ready,       ///< The jail is built and waits for start.
    failed,      ///< `text` says why, and after a NUL what to do; `number` is the errno.
    stopped,     ///< The command was stopped by signal `number`.
    frozen,      ///< A `freeze` is done.
    exited,      ///< `number` is the command's wait status; `text` counts those ended with it.
  };

  Type type;
  int number = 0;
  std::string text;
  sys::Fd fd;
};

/// One end of a socket pair that carries whole, length-capped messages.
class Channel {
 public:
  static std::pair<Channel, Channel> pair();
  Channel() = default;
  explicit Channel(sys::Fd fd) : fd_(std::move(fd)) {}

  int fd() const { return fd_.get(); }
  /// False if the other end is gone.
  bool send(Message::Type type, int number = 0, std::string_view text = {}, int fd = -1) const;
  bool send_failure(const std::exception& error) const;
  /// Waits for a message. Empty once the other end is gone; throws on a malformed one.
  std::optional<Message> receive() const;
  /// Ends this process unless the next message is of that type.
  Message expect(Message::Type type) const;
  bool has_input() const;

 private:
  sys::Fd fd_;
};

/// The error that a `failed` message carries.
sys::Error failure_in(const Message& message);

}  // namespace jail::sandbox
