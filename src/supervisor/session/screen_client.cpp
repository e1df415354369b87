#include "supervisor/session/screen_client.h"

#include "sys/process.h"
#include "terminal/clipboard_filter.h"

namespace jail::supervisor {
namespace {

/// How much output is put aside while the process runs.
constexpr size_t kBatchSize = 16384;
constexpr size_t kMaxScreenTextSize = size_t{64} << 20;
constexpr size_t kMaxBacklogSize = size_t{256} << 10;
constexpr int kMaxStarts = 8;
constexpr std::chrono::seconds kScreenTimeout{10};

}  // namespace

void ScreenClient::add_to_backlog(std::string_view bytes, bool needs_answers) {
  has_output_ = true;
  backlog_bytes_ += bytes.size();
  while (!bytes.empty()) {
    auto* last = backlog_.empty() ? nullptr : std::get_if<screen::Output>(&backlog_.back());
    if (last == nullptr || last->needs_answers != needs_answers || last->bytes.size() >= kBatchSize)
      last = &std::get<screen::Output>(backlog_.emplace_back(screen::Output{"", needs_answers}));
    const std::string_view piece = bytes.substr(0, screen::kPieceSize - last->bytes.size());
    last->bytes += piece;
    bytes.remove_prefix(piece.size());
  }
}

void ScreenClient::feed(std::string_view bytes, bool exact) {
  add_to_backlog(bytes, false);
  if (backlog_bytes_ <= (process_ ? kBatchSize : kMaxBacklogSize)) return;
  exact || process_ ? void(hand_over()) : drop_oldest();
}

void ScreenClient::drop_oldest() {
  for (; backlog_bytes_ > kMaxBacklogSize; backlog_.pop_front()) {
    if (const auto* resize = std::get_if<screen::Resize>(&backlog_.front())) {
      first_size_ = resize->size;
      backlog_bytes_ -= sizeof(screen::Request);
    } else {
      backlog_bytes_ -= std::get<screen::Output>(backlog_.front()).bytes.size();
    }
  }
}

std::string ScreenClient::feed_and_answer(std::string_view bytes) {
  add_to_backlog(bytes, true);
  return request_text(screen::GetAnswers{});
}

void ScreenClient::resize(terminal::Size size) {
  if (std::exchange(size_, size) == size) return;
  backlog_.emplace_back(screen::Resize{size});
  backlog_bytes_ += sizeof(screen::Request);
}

bool ScreenClient::start() try {
  if (process_) return true;
  if (++starts_ > kMaxStarts) return false;
  auto [ours, theirs] = screen::Channel::pair();
  channel_ = screen::Channel(ours.release(), ipc::kMaxInlineSize);
  process_.emplace(
      sys::Spawn{.argv = {"jail", kScreenSubcommand}, .streams = {theirs.fd(), -1, -1}});
  backlog_.emplace_front(screen::Resize{first_size_});
  return true;
} catch (const sys::Error&) {
  return false;
}

/// Waits only for room in the socket, so the process parses while more output is relayed.
bool ScreenClient::hand_over() {
  bool sound = start();
  try {
    for (const auto& request : backlog_) sound = sound && channel_.send(request, kScreenTimeout);
  } catch (const sys::Error&) {
    sound = false;
  }
  backlog_.clear();
  backlog_bytes_ = 0;
  first_size_ = size_;
  if (!sound) process_.reset();
  return sound;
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
  backlog_.push_back(std::move(request));
  if (!hand_over()) return {};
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
  backlog_.emplace_back(screen::GetScrolled{});
  const auto reply = hand_over() ? await_reply<screen::Scrolled>() : std::nullopt;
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
