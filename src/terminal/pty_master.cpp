#include "terminal/pty_master.h"

#include <fcntl.h>

#include <array>

namespace jail::terminal {

bool write_some(int fd, std::string& pending) {
  while (!pending.empty()) {
    const ssize_t written = sys::retry([&] { return ::write(fd, pending.data(), pending.size()); });
    if (written < 0) return errno == EAGAIN;
    pending.erase(0, written);
  }
  return true;
}

std::string with_returns(std::string_view text) {
  std::string result;
  for (const char c : text) result += c == '\n' ? "\r\n" : std::string(1, c);
  return result;
}

PtyMaster::PtyMaster(sys::Loop& loop, sys::Fd master, bool allow_clipboard)
    : master_(std::move(master)), watch_(std::in_place, loop, master_.get()) {
  if (!allow_clipboard) filter_.emplace();
  sys::check(::fcntl(master_.get(), F_SETFL, O_NONBLOCK), "set up the PTY");
}

bool PtyMaster::read(std::string& out) {
  errno = EAGAIN;
  if (held_) return false;
  std::array<char, 16384> buffer;
  const ssize_t size =
      sys::retry([&] { return ::read(master_.get(), buffer.data(), buffer.size()); });
  if (size == 0) errno = EIO;
  if (size <= 0) return false;
  const std::string_view bytes(buffer.data(), size);
  const size_t start = out.size();
  filter_ ? filter_->feed(bytes, out) : void(out += bytes);
  bytes_moved_ += bytes.size();
  const std::string_view shown = std::string_view(out).substr(start);
  modes_.feed(shown);
  if (on_output) on_output(shown);
  return true;
}

void PtyMaster::when_readable(sys::Callback callback) {
  reader_ = std::move(callback);
  if (watch_) watch_->when_readable(held_ ? nullptr : reader_);
}

void PtyMaster::hold(bool held) {
  held_ = held;
  when_readable(reader_);
}

void PtyMaster::finish(std::string& out) {
  if (filter_) filter_->finish(out);
}

void PtyMaster::mention(std::string_view text) const {
  if (on_output) on_output(with_returns(text));
}

void PtyMaster::type(std::string_view keys) {
  bytes_moved_ += keys.size();
  to_command_ += keys;
  send();
}

void PtyMaster::send() {
  if (!write_some(master_.get(), to_command_)) to_command_.clear();
  if (!to_command_.empty() && watch_) return watch_->when_writable([this] { send(); });
  for (const auto& callback : std::exchange(sent_callbacks_, {})) callback();
}

void PtyMaster::when_sent(sys::Callback callback) {
  to_command_.empty() ? callback() : sent_callbacks_.push_back(std::move(callback));
}

bool PtyMaster::has_unread_input() const {
  const sys::Fd slave(::ioctl(master_.get(), TIOCGPTPEER, O_RDONLY | O_NOCTTY | O_CLOEXEC));
  int unread = 0;
  return unsent() > 0 || (::ioctl(slave.get(), FIONREAD, &unread) == 0 && unread > 0);
}

winsize PtyMaster::size() const {
  winsize size{};
  ::ioctl(master_.get(), TIOCGWINSZ, &size);
  return size;
}

void PtyMaster::resize(winsize size) {
  if (on_resize) on_resize(size);
  ::ioctl(master_.get(), TIOCSWINSZ, &size);
}

termios PtyMaster::settings() const {
  termios current{};
  ::tcgetattr(master_.get(), &current);
  return current;
}

void PtyMaster::configure(const termios& settings) const {
  ::tcsetattr(master_.get(), TCSANOW, &settings);
}

void PtyMaster::hang_up() {
  watch_.reset();
  master_.reset();
  to_command_.clear();
}

}  // namespace jail::terminal
