// Calls the methods of a remote run's control socket, over whichever connection is current. The
// threads of the stand-in on your machine share it. The answers are hostile, so each is cut to the
// shape that its caller expects.
#pragma once

#include <condition_variable>
#include <memory>

#include "features/remote/home/connection.h"
#include "features/remote/home/shaped_json.h"

namespace jail::remote {

/// Thrown if the other machine answers, but its session has ended.
struct SessionOver : std::exception {};

class RemoteControl {
 public:
  explicit RemoteControl(std::string session) : session_(std::move(session)) {}

  void set(std::shared_ptr<Connection> connection);
  /// Null while there is no connection, or the session is not yet running.
  std::shared_ptr<Connection> current();
  std::shared_ptr<Connection> await();
  /// Waits for the session to run. False if its connection is lost, and not back within `patience`.
  bool is_up_within(std::chrono::milliseconds patience);

  struct Reply {
    Json result;
    sys::Fd channel;  ///< It has been read up to the end of the answer, and no further.
    std::shared_ptr<Connection> connection;
  };
  /// Throws the RpcError that comes, Disconnected or SessionOver. It gives up, with Disconnected,
  /// when the socket `caller` is closed.
  Reply call(const std::string& method, const Json& params, const Json& shape, int caller = -1);
  /// The same, but it tries again on each new connection.
  Reply call_with_retry(const std::string& method, const Json& params, const Json& shape,
                        int caller = -1);

 private:
  std::string session_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Connection> connection_;
};

/// Empty at the end of the stream, or if the line is longer than `limit`.
std::optional<std::string> read_socket_line(int socket, size_t limit);
bool has_hung_up(int socket);

}  // namespace jail::remote
