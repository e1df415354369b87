#include "terminal/attach_view.h"

#include <fcntl.h>
#include <poll.h>

#include <array>

#include "terminal/pty_master.h"

namespace jail::terminal {
namespace {

constexpr int kEscapeWaitMs = 15;  // An ESC with nothing after it for this long is the Escape key.
constexpr size_t kMaxUnsent = size_t{1} << 20;

/// Returns "" if nothing can be read yet, and nullopt at the end of the stream or on an error.
std::optional<std::string> read_some(int fd) {
  std::array<char, 16384> buffer;
  const ssize_t size = sys::retry([&] { return ::read(fd, buffer.data(), buffer.size()); });
  if (size == 0 || (size < 0 && errno != EAGAIN)) return {};
  return std::string(buffer.data(), std::max<ssize_t>(size, 0));
}

short events_for(bool read, bool write) {
  return static_cast<short>((read ? POLLIN : 0) | (write ? POLLOUT : 0));
}

}  // namespace

AttachView::AttachView(std::string_view detach_key, bool read_only)
    : detach_key_(detach_key), interrupt_key_(read_only ? "C-c" : "none") {}

int AttachView::show(sys::Fd stream, std::string first,
                     const std::function<void(winsize)>& resized) {
  signals_.emplace(sys::signal_set({SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH, SIGPIPE}));
  const winsize size = console_.size();
  if (size.ws_row != first_size_.ws_row || size.ws_col != first_size_.ws_col) resized(size);
  ::fcntl(stream.get(), F_SETFL, O_NONBLOCK);
  console_.make_raw();
  modes_.feed(first);
  // The repaint in `first` clears the screen, so scroll what is on it into the scrollback first.
  to_console_ = "\r" + std::string(std::max(size.ws_row - 1, 0), '\n') + std::move(first);
  std::optional<int> end;
  while (!end) end = poll_once(stream.get(), resized);
  write_some(stream.get(), to_session_);
  stream.reset();

  to_console_ += (modes_.pending().empty() ? "" : "\030") + modes_.reset_sequence();
  if (*end != kStreamEnded) to_console_ += "\033[0m\033[999;1H\r\n";
  drain();
  console_.restore();
  return *end;
}

std::optional<int> AttachView::poll_once(int stream, const std::function<void(winsize)>& resized) {
  std::array<pollfd, 3> events = {{
      {console_.fd(), events_for(true, !to_console_.empty()), 0},
      {to_console_.empty() ? stream : -1, events_for(true, !to_session_.empty()), 0},
      {signals_->fd(), POLLIN, 0},
  }};
  const int timeout = detach_key_.has_pending() ? kEscapeWaitMs : -1;
  sys::retry([&] { return ::poll(events.data(), events.size(), timeout); });
  if (const auto signal = events[2].revents != 0 ? signals_->next() : std::nullopt) {
    if (signal->ssi_signo == SIGWINCH) resized(console_.size());
    if (signal->ssi_signo != SIGWINCH && signal->ssi_signo != SIGPIPE) return signal->ssi_signo;
  }
  if ((events[0].revents & ~POLLOUT) != 0) {
    if (const auto end = read_keys()) return end;
  } else if (detach_key_.has_pending()) {
    pollfd more{console_.fd(), POLLIN, 0};
    const bool waited = events[0].revents == 0 && events[1].revents == 0;
    if (waited || ::poll(&more, 1, kEscapeWaitMs) == 0) to_session_ += detach_key_.take_pending();
  }
  if (!write_some(stream, to_session_)) to_session_.clear();
  if ((events[1].revents & ~POLLOUT) != 0) {
    const auto output = read_some(stream);
    if (!output) return kStreamEnded;
    modes_.feed(*output);
    to_console_ += *output;
  }
  return write_some(console_.fd(), to_console_) ? std::nullopt : std::optional(SIGHUP);
}

std::optional<int> AttachView::read_keys() {
  const auto keys = read_some(console_.fd());
  if (!keys) return SIGHUP;
  std::string unused;
  // The detach key has to work even if the command has long stopped reading.
  std::string& kept = to_session_.size() < kMaxUnsent ? to_session_ : unused;
  if (detach_key_.feed(*keys, kept) || interrupt_key_.feed(*keys, unused)) return kDetached;
  return {};
}

void AttachView::drain() {
  constexpr int kTimeoutMs = 5000;
  pollfd writable{console_.fd(), POLLOUT, 0};
  while (write_some(console_.fd(), to_console_) && !to_console_.empty() &&
         ::poll(&writable, 1, kTimeoutMs) > 0) {
  }
}

}  // namespace jail::terminal
