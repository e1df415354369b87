// Coroutines on the Loop, for the supervisor and the proxy. They have no input of their own. GCC 12
// miscompiles co_await inside a condition, and braced temporaries inside a co_await expression, so
// callers assign such values to a variable first.
#pragma once

#include <chrono>
#include <coroutine>
#include <exception>
#include <list>
#include <utility>

#include "sys/loop.h"

namespace jail::sys {
namespace detail {

struct PromiseBase {
  struct WakeWaiter : std::suspend_always {
    template <class Promise>
    std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> self) noexcept {
      const std::coroutine_handle<> next = self.promise().waiter;
      return next ? next : std::noop_coroutine();
    }
  };

  static std::suspend_always initial_suspend() { return {}; }
  static WakeWaiter final_suspend() noexcept { return {}; }
  void unhandled_exception() { error = std::current_exception(); }

  std::coroutine_handle<> waiter;
  std::exception_ptr error;
  bool started = false;
};

template <class T>
struct Promise : PromiseBase {
  void return_value(T result) { value = std::move(result); }
  T take() { return std::move(value); }
  T value{};
};

template <>
struct Promise<void> : PromiseBase {
  void return_void() {}
  void take() {}
};

}  // namespace detail

/// A coroutine that starts when it is first awaited. Destroying the Task cancels it, so whatever
/// it was given by reference must outlive it.
template <class T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : detail::Promise<T> {
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  ~Task() { cancel(); }

  /// After this, the Task may only be destroyed.
  void cancel() {
    if (handle_) std::exchange(handle_, nullptr).destroy();
  }
  /// Runs the coroutine up to its first suspension, unless it has already started.
  void start() {
    if (!std::exchange(handle_.promise().started, true)) handle_.resume();
  }
  bool done() const { return handle_.done(); }
  bool failed() const { return handle_.promise().error != nullptr; }
  void wake_when_done(std::coroutine_handle<> waiter) { handle_.promise().waiter = waiter; }

  // A task that ends without suspending returns from await_ready(), so a loop of such tasks does
  // not grow the stack.
  auto operator co_await() {
    struct Awaiter {
      bool await_ready() {
        task.start();
        return task.done();
      }
      void await_suspend(std::coroutine_handle<> waiter) { task.wake_when_done(waiter); }
      T await_resume() {
        if (task.failed()) std::rethrow_exception(task.handle_.promise().error);
        return task.handle_.promise().take();
      }
      Task& task;
    };
    return Awaiter{*this};
  }

 private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

/// Awaits whichever of two tasks ends first. The other goes on, and either may be awaited for its
/// result. The second is not started if the first ends without waiting.
template <class A, class B>
class Either {
 public:
  Either(Task<A>& first, Task<B>& second) : first_(first), second_(second) {}

  bool await_ready() {
    first_.start();
    if (!first_.done()) second_.start();
    return first_.done() || second_.done();
  }
  void await_suspend(std::coroutine_handle<> waiter) {
    first_.wake_when_done(waiter);
    second_.wake_when_done(waiter);
  }
  void await_resume() { await_suspend(nullptr); }

 private:
  Task<A>& first_;
  Task<B>& second_;
};

/// Awaits a Watch. One coroutine at a time may wait for each direction.
class Ready {
 public:
  using Direction = void (Watch::*)(Callback);

  Ready(Watch& watch, Direction direction) : watch_(watch), direction_(direction) {}
  Ready(const Ready&) = delete;
  Ready& operator=(const Ready&) = delete;
  ~Ready() {
    if (waiting_) (watch_.*direction_)(nullptr);
  }

  static bool await_ready() { return false; }
  void await_suspend(std::coroutine_handle<> waiter) {
    waiting_ = true;
    (watch_.*direction_)([waiter] { waiter.resume(); });
  }
  void await_resume() { waiting_ = false; }

 private:
  Watch& watch_;
  Direction direction_;
  bool waiting_ = false;
};

Task<> sleep(Loop& loop, std::chrono::milliseconds delay);

/// Runs `task` for at most `limit`; task.done() then tells whether it ended in time.
template <class T>
Task<> run_for(Loop& loop, std::chrono::milliseconds limit, Task<T>& task) {
  auto alarm = sleep(loop, limit);
  co_await Either(task, alarm);
}

/// A flag that is set once, and that any number of coroutines can await. It must outlive them.
class Event {
 public:
  void set();
  bool is_set() const { return set_; }
  Task<> wait();

 private:
  bool set_ = false;
  std::list<std::coroutine_handle<>> waiters_;
};

/// Owns tasks that nobody awaits. Its destructor cancels those that are still running.
class TaskGroup {
 public:
  TaskGroup() = default;
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;
  ~TaskGroup();

  /// Starts `task`. An exception ends that task and nothing else.
  void spawn(Task<> task);
  size_t size() const { return running_.size(); }

 private:
  std::list<std::coroutine_handle<>> running_;
};

}  // namespace jail::sys
