// The client of a session's control socket, for the subcommands that run outside a jail. The
// supervisor is the user's own and is trusted, but its answers may quote the command's output.
#pragma once

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "supervisor/session/record.h"

namespace jail::supervisor {

using Json = nlohmann::ordered_json;

/// A connection to a session's control socket. Its failures are sys::Errors with one of these
/// codes, where the caller may want to tell them apart.
class Client {
 public:
  static constexpr int kEnded = ESRCH;
  static constexpr int kSuspended = EAGAIN;
  static constexpr int kTimedOut = ETIMEDOUT;
  /// Ample for a request that is answered as soon as it is done.
  static constexpr std::chrono::seconds kDefaultTimeout{20};

  Client(const Registry& registry, const Record& record);

  /// Returns the result, or throws the error. `timeout` bounds the wait, unless it is empty. A
  /// suspended supervisor is sent nothing.
  Json call(const char* method, const Json& params,
            std::optional<std::chrono::milliseconds> timeout = kDefaultTimeout);
  /// Sends a request that gets no answer.
  void notify(const char* method, const Json& params);
  /// The descriptor that came with the last answer.
  sys::Fd take_descriptor() { return std::move(descriptor_); }
  /// The connection, and what has been read of it beyond the last answer.
  std::pair<sys::Fd, std::string> release() { return {std::move(socket_), std::move(input_)}; }

  /// Whether the shell has suspended the supervisor, as on Ctrl-Z.
  bool is_suspended() const;
  /// Signals the supervisor, if it is still at the other end. No other process can get the signal.
  void signal(int number) const;

 private:
  void send(const Json& request);
  std::string read_line(std::optional<std::chrono::milliseconds> timeout);
  void read_some();
  pid_t peer() const;
  void refuse_if_suspended() const;
  [[noreturn]] void throw_ended() const;

  std::string label_;
  sys::Fd socket_;
  sys::Fd descriptor_;
  std::string input_;
};

}  // namespace jail::supervisor
