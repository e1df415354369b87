#include "supervisor/session/viewer.h"

#include <poll.h>

#include <algorithm>

#include "terminal/pty_master.h"

namespace jail::supervisor {
namespace {

constexpr size_t kFarBehind = size_t{1} << 20;
constexpr std::chrono::milliseconds kLastWait{1000};

}  // namespace

Viewer::Viewer(sys::Loop& loop, sys::Fd stream, const Owner& owner, int number,
               terminal::Size first_size, bool only_reads)
    : id(number),
      read_only(only_reads),
      size(first_size),
      stream_(std::move(stream)),
      watch_(loop, stream_.get()),
      owner_(owner) {
  listen();
}

void Viewer::relay(std::string_view bytes, const terminal::ModeTracker& modes) {
  paint(bytes);
  behind_ = std::min(behind_ + bytes.size(), unsent_.size());
  // The CAN character cancels an escape sequence whose end the viewer will not get.
  if (!stalled_ && behind_ > kFarBehind) stalled_ = "\030" + modes.reset_sequence();
}

void Viewer::paint(std::string_view bytes) {
  if (stalled_) return;
  const bool idle = unsent_.empty();
  unsent_ += bytes;
  if (idle) send();
}

void Viewer::send() {
  // If the viewer has gone, the next read notices that.
  if (!terminal::write_some(stream_.get(), unsent_)) return unsent_.clear();
  if (unsent_.empty() && stalled_) {
    behind_ = 0;
    unsent_ = *std::exchange(stalled_, std::nullopt) + owner_.picture(*this);
  }
  if (!unsent_.empty()) watch_.when_writable([this] { send(); });
}

void Viewer::listen() {
  watch_.when_readable([this] { read(); });
}

void Viewer::read() {
  std::array<char, 16384> keys;
  const ssize_t count = ::read(stream_.get(), keys.data(), keys.size());
  if (count == 0 || (count < 0 && errno != EAGAIN)) return owner_.gone(*this);
  if (count < 0 || read_only) return listen();
  owner_.typed(*this, {keys.data(), static_cast<size_t>(count)});
}

void Viewer::finish() {
  const auto end = std::chrono::steady_clock::now() + kLastWait;
  while (!unsent_.empty() && std::chrono::steady_clock::now() < end) {
    pollfd writable{stream_.get(), POLLOUT, 0};
    ::poll(&writable, 1, kLastWait.count() / 10);
    send();
  }
}

}  // namespace jail::supervisor
