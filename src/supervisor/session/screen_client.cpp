#include "supervisor/session/screen_client.h"

#include <poll.h>

#include "sys/process.h"
#include "terminal/clipboard_filter.h"

namespace jail::supervisor {
namespace {

/// How much output is buffered while the process runs, so that it is seldom woken.
constexpr size_t kBatchSize = size_t{128} << 10;
/// How far the process may fall behind before the output waits for it.
constexpr size_t kMaxLag = size_t{4} << 20;
constexpr size_t kMaxScreenTextSize = size_t{64} << 20;
constexpr size_t kMaxBacklogSize = size_t{256} << 10;
constexpr int kMaxStarts = 8;
constexpr std::chrono::seconds kScreenTimeout{10};

size_t weight_of(const screen::Request& request) {
  const auto* output = std::get_if<screen::Output>(&request);
  return output != nullptr ? output->bytes.size() : sizeof request;
}

bool has_room(const screen::Channel& channel) {
  pollfd wanted{channel.fd(), POLLOUT, 0};
  return ::poll(&wanted, 1, 0) > 0;
}

}  // namespace

void ScreenClient::add_to_backlog(std::string_view bytes, bool needs_answers) {
  has_output_ = true;
  backlog_bytes_ += bytes.size();
  while (!bytes.empty()) {
    auto* last = backlog_.empty() ? nullptr : std::get_if<screen::Output>(&backlog_.back());
    if (last == nullptr || last->needs_answers != needs_answers ||
        last->bytes.size() >= screen::kPieceSize)
      last = &std::get<screen::Output>(backlog_.emplace_back(screen::Output{"", needs_answers}));
    const std::string_view piece = bytes.substr(0, screen::kPieceSize - last->bytes.size());
    last->bytes += piece;
    bytes.remove_prefix(piece.size());
  }
}

void ScreenClient::feed(std::string_view bytes, bool exact) {
  add_to_backlog(bytes, false);
  if (backlog_bytes_ <= (process_ ? kBatchSize : kMaxBacklogSize)) return;
  if (exact || process_) return void(send_backlog(kMaxLag));
  while (backlog_bytes_ > kMaxBacklogSize) pop_oldest();
}

void ScreenClient::add_to_backlog(screen::Request request) {
  backlog_bytes_ += weight_of(request);
  backlog_.push_back(std::move(request));
}

void ScreenClient::pop_oldest() {
  if (const auto* resize = std::get_if<screen::Resize>(&backlog_.front()))
    first_size_ = resize->size;
  backlog_bytes_ -= weight_of(backlog_.front());
  backlog_.pop_front();
}

std::string ScreenClient::feed_and_answer(std::string_view bytes) {
  add_to_backlog(bytes, true);
  return request_text(screen::GetAnswers{});
}

void ScreenClient::resize(terminal::Size size) {
  if (std::exchange(size_, size) == size) return;
  add_to_backlog(screen::Resize{size});
}

bool ScreenClient::start() try {
  if (process_) return true;
  if (++starts_ > kMaxStarts) return false;
  auto [ours, theirs] = screen::Channel::pair();
  // The kernel caps this at net.core.wmem_max. A smaller buffer is only slower.
  constexpr int kBufferSize = 1 << 20;
  ::setsockopt(ours.fd(), SOL_SOCKET, SO_SNDBUF, &kBufferSize, sizeof kBufferSize);
  channel_ = screen::Channel(ours.release(), ipc::kMaxInlineSize);
  process_.emplace(
      sys::Spawn{.argv = {"jail", kScreenSubcommand}, .streams = {theirs.fd(), -1, -1}});
  backlog_bytes_ += weight_of(backlog_.emplace_front(screen::Resize{first_size_}));
  return true;
} catch (const sys::Error&) {
  return false;
}

bool ScreenClient::send_backlog(size_t kept) {
  bool is_working = start();
  try {
    while (is_working && !backlog_.empty() && (backlog_bytes_ > kept || has_room(channel_))) {
      is_working = channel_.send(backlog_.front(), kScreenTimeout);
      pop_oldest();
    }
  } catch (const sys::Error&) {
    is_working = false;
  }
  if (is_working) return true;
  while (!backlog_.empty()) pop_oldest();
  process_.reset();
  return false;
}

template <class Reply>
std::optional<Reply> ScreenClient::await_reply() try {
  std::optional<Reply> reply = channel_.expect<Reply>(kScreenTimeout);
  if (!reply) process_.reset();
  return reply;
} catch (const sys::Error&) {
  process_.reset();
  return std::nullopt;
}

std::string ScreenClient::request_text(screen::Request request) {
  add_to_backlog(std::move(request));
  if (!send_backlog()) return {};
  for (std::string text; text.size() <= kMaxScreenTextSize;) {
    const auto piece = await_reply<screen::TextPiece>();
    if (!piece) return {};
    text += piece->bytes;
    if (piece->bytes.size() < screen::kPieceSize) return text;
  }
  process_.reset();
  return {};
}

uint64_t ScreenClient::scrolled() {
  if (!has_output_) return 0;
  add_to_backlog(screen::GetScrolled{});
  const auto reply = send_backlog() ? await_reply<screen::Scrolled>() : std::nullopt;
  return reply ? reply->rows : 0;
}

std::string ScreenClient::text(const terminal::Excerpt& excerpt) {
  return has_output_ ? request_text(screen::GetText{excerpt}) : "";
}

std::string ScreenClient::paint(terminal::Screen::Layer layer, int rows) {
  // The process is trusted no more than the command whose output it has read.
  std::string painted;
  terminal::ClipboardFilter().feed(request_text(screen::Paint{layer, rows}), painted);
  return painted;
}

}  // namespace jail::supervisor
