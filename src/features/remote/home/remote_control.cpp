#include "features/remote/home/remote_control.h"

#include <poll.h>

namespace jail::remote {

std::optional<std::string> read_socket_line(int socket, size_t limit) {
  std::string line;
  for (std::array<char, 16384> buffer; line.size() <= limit;) {
    pollfd readable{socket, POLLIN, 0};
    ::poll(&readable, 1, -1);
    const ssize_t size =
        sys::retry([&] { return ::recv(socket, buffer.data(), buffer.size(), MSG_PEEK); });
    if (size <= 0) break;
    const size_t end = std::string_view(buffer.data(), size).find('\n');
    const ssize_t taken =
        ::recv(socket, buffer.data(), end == std::string::npos ? size : end + 1, 0);
    line.append(buffer.data(), std::max<ssize_t>(taken, 0));
    if (end != std::string::npos) return line;
  }
  return {};
}

bool has_hung_up(int socket) {
  pollfd hang_up{socket, 0, 0};
  return ::poll(&hang_up, 1, 0) > 0;
}

void RemoteControl::set(std::shared_ptr<Connection> connection) {
  const std::lock_guard lock(mutex_);
  connection_ = std::move(connection);
  changed_.notify_all();
}

std::shared_ptr<Connection> RemoteControl::current() {
  const std::lock_guard lock(mutex_);
  return connection_ && connection_->is_open() ? connection_ : nullptr;
}

std::shared_ptr<Connection> RemoteControl::await() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return connection_ && connection_->is_open(); });
  return connection_;
}

bool RemoteControl::is_up_within(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return connection_ != nullptr; });
  return changed_.wait_for(lock, patience, [&] { return !connection_ || connection_->is_open(); });
}

RemoteControl::Reply RemoteControl::call(const std::string& method, const Json& params,
                                         const Json& shape, int caller) {
  using supervisor::RpcError;
  constexpr size_t kMaxLineSize = size_t{16} << 20;
  Reply reply{.connection = current()};
  if (!reply.connection) throw Disconnected();
  std::optional<std::string> line;
  try {
    reply.channel = reply.connection->open(Control{session_});
    const Json request = {{"jsonrpc", "2.0"}, {"id", 1}, {"method", method}, {"params", params}};
    send_bytes(reply.channel.get(),
               request.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
    std::array<pollfd, 2> events = {{{reply.channel.get(), POLLIN, 0}, {caller, 0, 0}}};
    ::poll(events.data(), events.size(), -1);
    if (events[0].revents != 0) line = read_socket_line(reply.channel.get(), kMaxLineSize);
  } catch (const Disconnected&) {
    line.reset();
  }
  if (!line && (!reply.connection->is_open() || has_hung_up(caller))) throw Disconnected();
  if (!line) throw SessionOver();
  Json answer = parse_shaped(
      *line, {{"result", shape},
              {"error", {{"code", nullptr}, {"message", ""}, {"data", {{"fix", ""}}}}}});
  const Json& error = answer["error"];
  if (error["code"] == RpcError::ended) throw SessionOver();
  if (!error["code"].is_null()) {
    auto code = RpcError::refused;
    for (const auto known : {RpcError::timed_out, RpcError::wrong_parameters})
      code = error["code"] == known ? known : code;
    throw RpcError(code, error["message"], error["data"]["fix"]);
  }
  reply.result = std::move(answer["result"]);
  return reply;
}

RemoteControl::Reply RemoteControl::call_with_retry(const std::string& method, const Json& params,
                                                    const Json& shape, int caller) {
  for (;;) {
    try {
      await();
      return call(method, params, shape, caller);
    } catch (const Disconnected&) {
      if (has_hung_up(caller)) throw;
    }
  }
}

}  // namespace jail::remote
