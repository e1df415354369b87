#include "terminal/relay.h"

#include <poll.h>

#include <array>
#include <csignal>

namespace jail::terminal {
namespace {

constexpr size_t kChunk = 16384;
constexpr int kChunksPerTurn = 16;  // Then the event loop's other work gets its turn.
constexpr size_t kMaxFlushed = size_t{1} << 20;
constexpr std::chrono::milliseconds kUnreadFor{150};

bool adds_returns(const termios& modes) {
  return (modes.c_oflag & (OPOST | ONLCR)) == (OPOST | ONLCR);
}

/// Undoes the PTY's newline translation, for a terminal that is about to do it again.
void strip_returns(std::string& text, size_t from) {
  size_t kept = from;
  for (size_t i = from; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[kept++] = text[i];
  }
  text.resize(kept);
}

}  // namespace

Relay::Relay(sys::Loop& loop, int standard_fd, PtyMaster& pty, sys::Callback on_keyboard_needed)
    : console_(standard_fd),
      pty_(pty),
      console_watch_(loop, console_.fd()),
      unread_timer_(loop),
      on_keyboard_needed_(std::move(on_keyboard_needed)) {
  // While jail is in the background, the terminal has the modes of the shell's line editor, so the
  // PTY's defaults are the better guess.
  first_modes_ = console_.in_foreground() ? console_.modes() : pty_.settings();
  pty_.configure(first_modes_);
  copy_size();
  pty_.when_readable([this] { pump_output(); });
}

bool Relay::take() {
  if (!pty_.is_open() || !console_.in_foreground()) return false;
  flush();
  console_.make_raw();
  copy_size();
  ever_taken_ = true;
  unread_timer_.cancel();
  console_watch_.when_readable([this] { pump_input(); });
  return true;
}

void Relay::release() {
  flush();
  console_watch_.when_readable(nullptr);
  unread_timer_.cancel();
  console_.restore();
}

void Relay::watch_for_unread_input() {
  console_watch_.when_readable([this] {
    unread_timer_.start(kUnreadFor, [this] {
      int unread = 0;
      if (::ioctl(console_.fd(), FIONREAD, &unread) != 0) return;
      if (unread > 0 && console_.in_foreground()) return on_keyboard_needed_();
      watch_for_unread_input();
    });
  });
}

void Relay::copy_size() { pty_.resize(console_.size()); }

bool Relay::read_output() {
  const size_t start = to_console_.size();
  if (!pty_.read(to_console_)) return false;
  if (!has_keyboard() && adds_returns(console_.modes()) && adds_returns(pty_.settings())) {
    strip_returns(to_console_, start);
  }
  return true;
}

bool Relay::write_output() {
  if (!write_some(console_.fd(), to_console_)) hang_up();
  return to_console_.empty();
}

void Relay::pump_output() {
  bool closed = false;
  for (int turn = 0; write_output() && turn < kChunksPerTurn; ++turn) {
    if (read_output()) continue;
    closed = errno != EAGAIN;
    break;
  }
  if (!to_console_.empty()) return console_watch_.when_writable([this] { pump_output(); });
  if (closed || !pty_.is_open()) return;
  pty_.when_readable([this] { pump_output(); });
  // A program that ignores SIGTTOU can change modes from the background, as a password prompt does.
  if (!ever_taken_ && pty_.settings().c_lflag != first_modes_.c_lflag && in_foreground())
    on_keyboard_needed_();
}

void Relay::flush() {
  // Bounded, as processes that are still running can write for ever.
  for (size_t flushed = 0; flushed < kMaxFlushed; flushed += kChunk / 4) {
    while (!write_output()) {
      pollfd writable{console_.fd(), POLLOUT, 0};
      ::poll(&writable, 1, -1);
    }
    if (!read_output()) return;
  }
}

void Relay::finish(bool crashed) {
  flush();
  pty_.finish(to_console_);
  if (crashed) to_console_ += pty_.modes().reset_sequence();
  release();
}

void Relay::show(std::string_view text) {
  flush();
  pty_.mention(text);
  paint(has_keyboard() ? with_returns(text) : std::string(text));
}

void Relay::paint(std::string_view bytes) {
  to_console_ += bytes;
  flush();
}

void Relay::pump_input() {
  if (!pty_.is_open() || !has_keyboard()) return;
  std::array<char, kChunk> buffer;
  const ssize_t size =
      sys::retry([&] { return ::read(console_.fd(), buffer.data(), buffer.size()); });
  if (size == 0 || (size < 0 && errno != EAGAIN)) {
    // EIO also comes from reading in the background, after something else stopped jail.
    return size < 0 && !in_foreground() ? release() : hang_up();
  }
  const auto read_on = [this] { console_watch_.when_readable([this] { pump_input(); }); };
  if (size < 0) return read_on();
  const std::string_view keys(buffer.data(), size);
  if (const auto key_handler = key_handler_) {
    read_on();
    return key_handler(keys);
  }
  note_signal_keys(keys);
  pty_.type(keys);
  pty_.when_sent(read_on);
}

void Relay::note_signal_keys(std::string_view keys) {
  const termios modes = pty_.settings();
  const auto has = [&](int key) {
    return keys.find(static_cast<char>(modes.c_cc[key])) != std::string_view::npos;
  };
  typed_signal_ = 0;
  if ((modes.c_lflag & ISIG) == 0) return;
  if (has(VINTR)) typed_signal_ = SIGINT;
  if (has(VQUIT)) typed_signal_ = SIGQUIT;
  if (has(VSUSP)) typed_signal_ = SIGTSTP;
}

void Relay::hang_up() {
  to_console_.clear();
  console_watch_.when_readable(nullptr);
  pty_.hang_up();
}

}  // namespace jail::terminal
