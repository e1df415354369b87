#include "features/approvals/questions.h"

namespace jail::approvals {
namespace {

constexpr size_t kMaxWaiting = 8;
/// The keyboard has to rest for this long before a key counts as an answer.
constexpr std::chrono::milliseconds kRest{600};

struct Counted {
  explicit Counted(size_t& counter) : count(++counter) {}
  ~Counted() { --count; }
  size_t& count;
};

}  // namespace

/// A question on the display, for as long as this lives.
class Questions::Showing {
 public:
  Showing(Questions& owner, terminal::Question question)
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

  Questions& owner_;
  terminal::Prompt prompt_;
  sys::Timer rest_;
};

bool Questions::is_open() const {
  return !closed_ && waiting_ < kMaxWaiting && (display_.is_detached() || display_.is_attended());
}

sys::Task<> Questions::await_turn() {
  while (taken_down_ || closed_ || !display_.is_attended()) {
    const auto shown = taken_down_;
    auto change = shown ? shown->wait() : display_.changed();
    co_await change;
  }
}

sys::Task<> Questions::with_timeout(sys::Task<>& task) {
  if (timeout_.count() == 0) co_await task;
  co_await sys::run_for(loop_, timeout_, task);
}

sys::Task<std::optional<size_t>> Questions::ask(terminal::Question question) {
  if (!is_open()) co_return std::nullopt;
  const Counted counted(waiting_);
  auto turn = await_turn();
  co_await with_timeout(turn);
  if (!turn.done()) co_return std::nullopt;
  Showing showing(*this, std::move(question));
  auto answer = showing.answered->wait();
  co_await with_timeout(answer);
  co_return showing.choice;
}

void Questions::close() {
  closed_ = true;
  display_.uncover();
}

}  // namespace jail::approvals
