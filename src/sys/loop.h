// A single-threaded event loop, with waits on descriptors and timers. The supervisor and the proxy
// each run one. It only reports that a descriptor is ready, and reads nothing from it.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace jail::sys {

using Callback = std::function<void()>;

/// The event loop of a process. It is Boost.Asio, kept out of the headers to save build time. An
/// exception that a callback throws propagates out of run().
class Loop {
 public:
  Loop();
  ~Loop();

  /// Runs callbacks until stop(). May be called again afterwards.
  void run();
  void stop();
  /// Runs `callback` on a later turn of the loop. The only call that other threads may make.
  void post(Callback callback);

 private:
  friend class Watch;
  friend class Timer;
  struct State;
  std::unique_ptr<State> state_;
};

/// Waits on a descriptor, which it makes non-blocking and does not own: destroy the Watch first.
/// Each wait fires once, also on an error or hang-up, and never after the Watch is gone.
class Watch {
 public:
  Watch(Loop& loop, int fd);
  ~Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  /// A second call before the first has fired replaces its callback; nullptr cancels it.
  void when_readable(Callback callback);
  void when_writable(Callback callback);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Fires once, and never after cancel() or destruction.
class Timer {
 public:
  explicit Timer(Loop& loop);
  ~Timer();
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  /// Replaces an earlier start.
  void start(std::chrono::milliseconds delay, Callback callback);
  void cancel();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace jail::sys
