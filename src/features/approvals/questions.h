// Shows jail's questions on a session's terminals, in the supervisor. The keys are the user's. The
// command can cause a question at any moment, so keys count only after a pause in typing.
#pragma once

#include <memory>
#include <optional>

#include "supervisor/session/display.h"
#include "terminal/prompt.h"

namespace jail::approvals {

/// Puts jail's questions to whoever is at the display, one at a time.
class Questions {
 public:
  /// `timeout` bounds the wait for someone to attach, and then the wait for the answer. 0 means no
  /// limit.
  Questions(sys::Loop& loop, supervisor::Display& display, std::chrono::milliseconds timeout)
      : loop_(loop), display_(display), timeout_(timeout) {}

  /// The index of the choice. Empty if there was no answer, which must mean no.
  sys::Task<std::optional<size_t>> ask(terminal::Question question);
  /// Whether one more question could be seen, now or later.
  bool is_open() const;
  size_t waiting() const { return waiting_; }
  /// Removes the question that is shown, and shows no more.
  void close();

 private:
  class Showing;

  sys::Task<> await_turn();
  sys::Task<> with_timeout(sys::Task<>& task);

  sys::Loop& loop_;
  supervisor::Display& display_;
  std::chrono::milliseconds timeout_;
  std::shared_ptr<sys::Event> taken_down_;  // Set while a question is shown.
  size_t waiting_ = 0;
  bool closed_ = false;
};

}  // namespace jail::approvals
