// The supervisor's client of the screen model's process. The command's output passes through it
// unparsed, and neither that nor the process's replies are trusted.
#pragma once

#include <deque>
#include <optional>

#include "supervisor/child_process.h"
#include "supervisor/session/screen_process.h"
#include "terminal/screen.h"

namespace jail::supervisor {

/// Output is only buffered until the screen is needed or the buffer is large, so most runs never
/// start the process. Output waits for the process only once that is some MiB behind. If the
/// process fails, the next one starts from an empty screen.
class ScreenClient {
 public:
  explicit ScreenClient(terminal::Size size) : size_(size), first_size_(size) {}

  /// Unless `exact`, a full buffer drops its oldest output and does not start the process.
  void feed(std::string_view bytes, bool exact);
  /// Returns a terminal's answers to the queries in `bytes`.
  std::string feed_and_answer(std::string_view bytes);
  void resize(terminal::Size size);

  bool has_output() const { return has_output_; }
  uint64_t scrolled();
  std::string text(const terminal::Excerpt& excerpt);
  std::string paint(terminal::Screen::Layer layer, int rows);

 private:
  void add_to_backlog(std::string_view bytes, bool needs_answers);
  void add_to_backlog(screen::Request request);
  void pop_oldest();
  bool start();
  /// Sends what the process has room for, and then waits until at most `kept` bytes are left.
  bool send_backlog(size_t kept = 0);
  /// The next reply. Empty if the process has failed, which is then ended.
  template <class Reply>
  std::optional<Reply> await_reply();
  std::string request_text(screen::Request request);

  terminal::Size size_;
  terminal::Size first_size_;  // The size that the backlog's oldest output was written for.
  std::deque<screen::Request> backlog_;
  size_t backlog_bytes_ = 0;
  bool has_output_ = false;
  int starts_ = 0;
  screen::Channel channel_;
  std::optional<ChildProcess> process_;
};

}  // namespace jail::supervisor
