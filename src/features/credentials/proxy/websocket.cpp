#include "features/credentials/proxy/websocket.h"

#include "net/bytes.h"

namespace jail::credentials {
namespace {

constexpr uint32_t kFinal = 0x80;
constexpr uint32_t kExtensions = 0x70;
constexpr uint32_t kControl = 0x08;
constexpr uint32_t kScrambled = 0x80;
constexpr uint32_t kMaxControlSize = 125;
constexpr size_t kMaxWaiting = 16384;

}  // namespace

bool FrameMask::start_frame(std::string_view& input) {
  net::ByteReader reader(input);
  const uint32_t kind = reader.number(1);
  const uint32_t short_size = reader.number(1);
  const bool control = (kind & kControl) != 0;
  if ((kind & kExtensions) != 0 || (short_size & kScrambled) != 0 ||
      (control && short_size > kMaxControlSize) || waiting_.size() > kMaxWaiting) {
    throw sys::Error("the server sent a WebSocket frame that cannot be searched for secrets");
  }
  uint64_t size = short_size == 126 ? reader.number(2) : short_size;
  if (short_size == 127) {
    size = uint64_t{reader.number(4)} << 32;
    size |= reader.number(4);
  }
  const size_t head_size = input.size() - reader.left();
  std::string content(reader.take(control ? size : 0));
  if (!reader.ok()) return false;

  masks_.apply(content, Masks::Length::fixed);
  waiting_.push_back({read_, std::string(input.substr(0, head_size)) + content});
  input.remove_prefix(input.size() - reader.left());
  left_ = control ? 0 : size;
  ends_message_ = !control && (kind & kFinal) != 0;
  return true;
}

void FrameMask::emit(std::string_view payload, std::string& output) {
  while (!waiting_.empty() && waiting_.front().position <= emitted_ + payload.size()) {
    const size_t before = waiting_.front().position - emitted_;
    output.append(payload.substr(0, before)).append(waiting_.front().bytes);
    payload.remove_prefix(before);
    emitted_ += before;
    waiting_.pop_front();
  }
  output.append(payload);
  emitted_ += payload.size();
}

std::string FrameMask::pass(std::string& input) {
  std::string output;
  std::string_view rest = input;
  while (!rest.empty() && (left_ > 0 || start_frame(rest))) {
    const std::string_view piece = rest.substr(0, left_);
    rest.remove_prefix(piece.size());
    left_ -= piece.size();
    read_ += piece.size();
    emit(flow_.pass(std::string(piece), left_ == 0 && ends_message_), output);
  }
  input.erase(0, input.size() - rest.size());
  return output;
}

sys::Task<> copy_frames(net::Stream& server, net::Stream& client, const Masks& masks) {
  FrameMask frames(masks);
  try {
    for (bool open = true; open;) {
      const std::string output = frames.pass(server.input());
      open = co_await client.write(output);
      if (open) open = co_await server.fill();
    }
  } catch (const sys::Error&) {
    client.abort();
    throw;
  }
  client.end_output();
}

}  // namespace jail::credentials
