#include "features/tool_server/client_stream.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "terminal/pty_master.h"

namespace jail::tool_server {

ClientStream::ClientStream(sys::Loop& loop)
    : loop_(loop),
      input_flags_(::fcntl(STDIN_FILENO, F_GETFL)),
      output_flags_(::fcntl(STDOUT_FILENO, F_GETFL)),
      input_(loop, STDIN_FILENO),
      output_(loop, STDOUT_FILENO) {
  ::fcntl(STDIN_FILENO, F_SETFL, input_flags_ | O_NONBLOCK);
  ::fcntl(STDOUT_FILENO, F_SETFL, output_flags_ | O_NONBLOCK);
}

ClientStream::~ClientStream() {
  ::fcntl(STDIN_FILENO, F_SETFL, input_flags_);
  ::fcntl(STDOUT_FILENO, F_SETFL, output_flags_);
}

sys::Task<std::optional<std::string>> ClientStream::read_line() {
  constexpr size_t kMaxUnsentSize = size_t{1} << 20;
  co_await await_sent(kMaxUnsentSize);
  for (;;) {
    if (auto line = lines_.next()) co_return line;
    co_await sys::Ready(input_, &sys::Watch::when_readable);
    std::array<char, 65536> buffer;
    const ssize_t size =
        sys::retry([&] { return ::read(STDIN_FILENO, buffer.data(), buffer.size()); });
    if (size == 0 || (size < 0 && errno != EAGAIN)) co_return std::nullopt;
    if (size > 0) lines_.feed(std::string_view(buffer.data(), size));
  }
}

void ClientStream::send(const Json& message) {
  unsent_ += to_text(message) + "\n";
  flush();
}

void ClientStream::flush() {
  if (!terminal::write_some(STDOUT_FILENO, unsent_)) {
    unsent_.clear();
    loop_.stop();
  }
  if (has_unsent()) output_.when_writable([this] { flush(); });
}

sys::Task<> ClientStream::await_sent(size_t rest) {
  constexpr std::chrono::milliseconds kLook{10};
  while (unsent_.size() > rest) co_await sys::sleep(loop_, kLook);
}

}  // namespace jail::tool_server
