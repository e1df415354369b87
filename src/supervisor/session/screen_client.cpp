#include "supervisor/session/screen_client.h"

#include <sys/socket.h>

#include "sys/process.h"
#include "terminal/clipboard_filter.h"

namespace jail::supervisor {
namespace {

using FrameType = Frame::Type;

constexpr size_t kFrameBatchSize = 16384;
constexpr size_t kMaxBacklogSize = size_t{256} << 10;
constexpr int kMaxStarts = 8;
constexpr timeval kTimeout{10, 0};

}  // namespace

void ScreenClient::feed(std::string_view bytes, bool exact) {
  has_output_ = true;
  if (backlog_.empty() || backlog_.back().header.type != FrameType::output ||
      backlog_.back().bytes.size() >= kFrameBatchSize) {
    backlog_.push_back({{FrameType::output}});
  }
  backlog_.back().bytes += bytes;
  backlog_bytes_ += bytes.size();
  if (backlog_bytes_ <= (process_ ? kFrameBatchSize : kMaxBacklogSize)) return;
  exact || process_ ? void(hand_over()) : drop_oldest();
}

void ScreenClient::drop_oldest() {
  for (; backlog_bytes_ > kMaxBacklogSize; backlog_.pop_front()) {
    const auto& [header, bytes] = backlog_.front();
    backlog_bytes_ -= header.type == FrameType::resize ? sizeof(Frame) : bytes.size();
    if (header.type == FrameType::resize)
      first_size_ = {static_cast<int>(header.first), static_cast<int>(header.second)};
  }
}

std::string ScreenClient::feed_and_answer(std::string_view bytes) {
  has_output_ = true;
  backlog_.push_back({{FrameType::output_to_answer}, std::string(bytes)});
  return request({FrameType::answers});
}

void ScreenClient::resize(terminal::Size size) {
  if (std::exchange(size_, size) == size) return;
  backlog_.push_back({{FrameType::resize, 0, static_cast<uint64_t>(size.rows),
                       static_cast<uint64_t>(size.columns)}});
  backlog_bytes_ += sizeof(Frame);
}

bool ScreenClient::start() try {
  if (process_) return true;
  if (++starts_ > kMaxStarts) return false;
  sys::Fd theirs;
  std::tie(socket_, theirs) = sys::make_socket_pair(SOCK_STREAM);
  for (const int direction : {SO_RCVTIMEO, SO_SNDTIMEO})
    ::setsockopt(socket_.get(), SOL_SOCKET, direction, &kTimeout, sizeof kTimeout);
  process_.emplace(
      sys::Spawn{.argv = {"jail", kScreenSubcommand}, .streams = {theirs.get(), -1, -1}});
  backlog_.push_front({{FrameType::resize, 0, static_cast<uint64_t>(first_size_.rows),
                        static_cast<uint64_t>(first_size_.columns)}});
  return true;
} catch (const sys::Error&) {
  return false;
}

/// Waits only for room in the socket, so the process parses while more output is relayed.
bool ScreenClient::hand_over() {
  bool sound = start();
  for (Frame& frame : backlog_) sound = sound && frame.send(socket_.get());
  backlog_.clear();
  backlog_bytes_ = 0;
  first_size_ = size_;
  if (!sound) process_.reset();
  return sound;
}

std::string ScreenClient::request(Frame::Header header) {
  backlog_.push_back({header});
  Frame answer;
  if (hand_over() && answer.receive(socket_.get())) return std::move(answer.bytes);
  process_.reset();
  return {};
}

uint64_t ScreenClient::scrolled() {
  return has_output_ ? std::strtoull(request({FrameType::scrolled}).c_str(), nullptr, 10) : 0;
}

std::string ScreenClient::text(const terminal::Excerpt& excerpt) {
  if (!has_output_) return {};
  const uint64_t manner = (excerpt.styled ? 1 : 0) + (excerpt.joined ? 2 : 0);
  return request({FrameType::text, 0, excerpt.since, manner});
}

std::string ScreenClient::paint(terminal::Screen::Layer layer, int rows) {
  // The process is trusted no more than the command whose output it has read.
  std::string painted;
  terminal::ClipboardFilter().feed(
      request({FrameType::paint, 0, static_cast<uint64_t>(layer), static_cast<uint64_t>(rows)}),
      painted);
  return painted;
}

}  // namespace jail::supervisor
