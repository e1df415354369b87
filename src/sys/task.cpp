#include "sys/task.h"

namespace jail::sys {
namespace {

using Handles = std::list<std::coroutine_handle<>>;

/// Adds the coroutine that awaits it to a list, and removes it again in the destructor.
class ListMembership {
 public:
  ListMembership(Handles& list, bool suspend)
      : list_(list), suspend_(suspend), entry_(list.end()) {}
  ListMembership(const ListMembership&) = delete;
  ListMembership& operator=(const ListMembership&) = delete;
  ~ListMembership() {
    if (entry_ != list_.end()) list_.erase(entry_);
  }

  auto operator co_await() {
    struct Awaiter : std::suspend_always {
      bool await_suspend(std::coroutine_handle<> self) {
        owner.entry_ = owner.list_.insert(owner.list_.end(), self);
        return owner.suspend_;
      }
      ListMembership& owner;
    };
    return Awaiter{{}, *this};
  }

 private:
  Handles& list_;
  bool suspend_;
  Handles::iterator entry_;
};

struct Alarm : std::suspend_always {
  void await_suspend(std::coroutine_handle<> waiter) {
    timer.start(delay, [waiter] { waiter.resume(); });
  }
  Timer& timer;
  std::chrono::milliseconds delay;
};

/// A coroutine that frees itself when it ends.
struct Detached {
  struct promise_type {
    static Detached get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

Detached run_detached(Handles& running, Task<> task) {
  ListMembership membership(running, /*suspend=*/false);
  co_await membership;
  co_await task;
}

}  // namespace

Task<> sleep(Loop& loop, std::chrono::milliseconds delay) {
  Timer timer(loop);
  Alarm alarm{{}, timer, delay};
  co_await alarm;
}

void Event::set() {
  set_ = true;
  // Each waiter leaves the list as it wakes, and may cancel others.
  while (!waiters_.empty()) std::coroutine_handle<>(waiters_.front()).resume();
}

Task<> Event::wait() {
  ListMembership membership(waiters_, /*suspend=*/!set_);
  co_await membership;
}

TaskGroup::~TaskGroup() {
  while (!running_.empty()) std::coroutine_handle<>(running_.front()).destroy();
}

void TaskGroup::spawn(Task<> task) { run_detached(running_, std::move(task)); }

}  // namespace jail::sys
