// The way to a remote run's control socket, which outlasts each connection. The threads of the
// process that stands for the run on your machine share it. The answers are hostile, so each is cut
// to the shape that its caller expects.
#pragma once

#include <condition_variable>
#include <memory>

#include "features/remote/home/connection.h"
#include "supervisor/session/rpc.h"

namespace jail::remote {

using supervisor::Json;

/// Thrown where the other machine answers, but its session is over.
struct SessionOver : std::exception {};

class Line {
 public:
  explicit Line(std::string session) : session_(std::move(session)) {}

  void set(std::shared_ptr<Connection> connection);
  /// Null while there is no connection, or the session is not yet running.
  std::shared_ptr<Connection> now();
  std::shared_ptr<Connection> await();
  /// Waits for the session to run. False if its connection is lost, and not back within `patience`.
  bool comes_up(std::chrono::milliseconds patience);

  struct Reply {
    Json result;
    sys::Fd channel;  ///< Nothing has been read of it beyond the answer.
    std::shared_ptr<Connection> connection;
  };
  /// Throws the RpcError that comes, Disconnected or SessionOver. It gives up, with Disconnected,
  /// when the socket `caller` is closed.
  Reply call(const std::string& method, const Json& params, const Json& shape, int caller = -1);
  /// The same, but it tries again on each new connection.
  Reply insist(const std::string& method, const Json& params, const Json& shape, int caller = -1);

 private:
  std::string session_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Connection> connection_;
};

/// Empty at the end of the stream, or if the line is longer than `limit`.
std::optional<std::string> read_socket_line(int socket, size_t limit);
bool has_hung_up(int socket);

/// `text` as JSON with the members and types of `shape`, and no others. A list in `shape` has one
/// entry, the shape of all. A null stands for a number or null.
Json parse_shaped(const std::string& text, const Json& shape);

}  // namespace jail::remote
