#include "features/remote/home/line.h"

#include <poll.h>

namespace jail::remote {
namespace {

Json shaped(const Json& value, const Json& shape) {
  constexpr size_t kMaxEntries = 1024;
  if (shape.is_object()) {
    Json result = Json::object();
    for (const auto& [key, inner] : shape.items())
      result[key] = shaped(value.is_object() && value.contains(key) ? value[key] : Json(), inner);
    return result;
  }
  if (shape.is_array()) {
    Json result = Json::array();
    for (size_t i = 0; value.is_array() && i < std::min(value.size(), kMaxEntries); ++i)
      result.push_back(shaped(value[i], shape[0]));
    return result;
  }
  if (shape.is_number() || shape.is_null()) return value.is_number_integer() ? value : shape;
  return value.type() == shape.type() ? value : shape;
}

}  // namespace

Json parse_shaped(const std::string& text, const Json& shape) {
  // An ordered object takes time in the square of its size, so unknown keys go as they come.
  const std::string known = shape.dump();
  const auto is_kept = [&](int depth, Json::parse_event_t event, Json& parsed) {
    constexpr int kMaxDepth = 8;
    if (depth > kMaxDepth) throw sys::Error("the other machine's answer is nested too deeply");
    return event != Json::parse_event_t::key ||
           known.find('"' + parsed.get<std::string>() + "\":") != std::string::npos;
  };
  return shaped(Json::parse(text, is_kept, false), shape);
}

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

void Line::set(std::shared_ptr<Connection> connection) {
  const std::lock_guard lock(mutex_);
  connection_ = std::move(connection);
  changed_.notify_all();
}

std::shared_ptr<Connection> Line::now() {
  const std::lock_guard lock(mutex_);
  return connection_ && connection_->is_open() ? connection_ : nullptr;
}

std::shared_ptr<Connection> Line::await() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return connection_ && connection_->is_open(); });
  return connection_;
}

bool Line::comes_up(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return connection_ != nullptr; });
  return changed_.wait_for(lock, patience, [&] { return !connection_ || connection_->is_open(); });
}

Line::Reply Line::call(const std::string& method, const Json& params, const Json& shape,
                       int caller) {
  using supervisor::RpcError;
  constexpr size_t kMaxLineSize = size_t{16} << 20;
  Reply reply{.connection = now()};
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

Line::Reply Line::insist(const std::string& method, const Json& params, const Json& shape,
                         int caller) {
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
