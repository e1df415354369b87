// Shows jail's questions on a session's terminals, one at a time, in the supervisor. The keys are
// the user's. The command can cause a question at any moment, so keys count only after a pause in
// typing.
#pragma once

#include <memory>

#include "supervisor/session/display.h"
#include "terminal/prompt.h"

namespace jail::approvals {

class QuestionScreen {
 public:
  QuestionScreen(sys::Loop& loop, supervisor::Display& display) : loop_(loop), display_(display) {}

  bool is_attended() const { return display_.is_attended(); }
  /// Whether a question could be seen, now or once someone attaches.
  bool can_show() const { return display_.is_detached() || is_attended(); }
  /// Waits until the screen is free and someone is there, calls `on_shown`, and returns the index
  /// of the choice. Destroying the task takes the question down.
  sys::Task<size_t> show(terminal::Question question, sys::Callback on_shown);
  /// Removes the question that is shown, and shows no more.
  void close();

 private:
  class Showing;

  sys::Loop& loop_;
  supervisor::Display& display_;
  std::shared_ptr<sys::Event> taken_down_;  // Set while a question is shown.
  bool closed_ = false;
};

}  // namespace jail::approvals
