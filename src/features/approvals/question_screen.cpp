#include "features/approvals/question_screen.h"

namespace jail::approvals {
namespace {

/// The keyboard has to rest for this long before a key counts as an answer.
constexpr std::chrono::milliseconds kRest{600};
/// How often to check whether jail has become the foreground job, which no event reports.
constexpr std::chrono::milliseconds kLookForKeyboard{500};

}  // namespace

/// A question on the display, for as long as this lives.
class QuestionScreen::Showing {
 public:
  Showing(QuestionScreen& owner, terminal::Question question)
      : owner_(owner), prompt_(std::move(question)), rest_(owner.loop_) {
    owner_.taken_down_ = std::make_shared<sys::Event>();
    await_rest();
    paint();
  }
  ~Showing() {
    owner_.display_.uncover();
    std::exchange(owner_.taken_down_, nullptr)->set();
  }

  const std::shared_ptr<sys::Event> answered = std::make_shared<sys::Event>();
  std::optional<size_t> choice;

 private:
  void paint() {
    if (owner_.closed_) return;
    owner_.display_.cover(prompt_.paint(), [this](std::string_view keys) { take(keys); });
  }

  void await_rest() {
    rest_.start(kRest, [this] {
      prompt_.arm();
      paint();
    });
  }

  void take(std::string_view keys) {
    const terminal::Prompt::Effect effect = prompt_.feed(keys);
    owner_.display_.line().type(effect.replies);
    choice = effect.choice;
    if (choice) return std::shared_ptr(answered)->set();  // This destroys the Showing.
    if (effect.typed) prompt_.is_armed() ? paint() : await_rest();
  }

  QuestionScreen& owner_;
  terminal::Prompt prompt_;
  sys::Timer rest_;
};

sys::Task<size_t> QuestionScreen::show(terminal::Question question, sys::Callback on_shown) {
  while (taken_down_ || closed_ || !is_attended()) {
    const auto shown = taken_down_;
    if (shown) {
      co_await shown->wait();
    } else if (display_.is_detached()) {
      co_await display_.changed();
    } else {
      co_await sys::sleep(loop_, kLookForKeyboard);
    }
  }
  Showing showing(*this, std::move(question));
  on_shown();
  co_await showing.answered->wait();
  co_return *showing.choice;
}

void QuestionScreen::close() {
  closed_ = true;
  display_.uncover();
}

}  // namespace jail::approvals
