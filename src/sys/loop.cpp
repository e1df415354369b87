#include "sys/loop.h"

#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "sys/faults.h"

namespace jail::sys {
namespace asio = boost::asio;
using Executor = asio::io_context::executor_type;
using Descriptor = asio::posix::basic_stream_descriptor<Executor>;
using Clock = std::chrono::steady_clock;

struct Loop::State {
  asio::io_context context{1};
  asio::executor_work_guard<Executor> keep_running{context.get_executor()};
};

Loop::Loop() : state_(std::make_unique<State>()) {}
Loop::~Loop() = default;

void Loop::run() {
  state_->context.restart();
  state_->context.run();
}

void Loop::stop() { state_->context.stop(); }
void Loop::post(Callback callback) { asio::post(state_->context, std::move(callback)); }

struct Watch::State : std::enable_shared_from_this<State> {
  struct Wait {
    Callback callback;
    bool queued = false;
  };

  State(asio::io_context& context, int fd) : descriptor(context.get_executor(), fd) {}

  void start(Descriptor::wait_type type, Wait& wait, Callback callback) {
    wait.callback = std::move(callback);
    if (!wait.callback || std::exchange(wait.queued, true)) return;
    descriptor.async_wait(type,
                          [alive = shared_from_this(), &wait](boost::system::error_code error) {
                            errno = error.value();
                            throw_if_fault("wait for a descriptor");
                            wait.queued = false;
                            if (const Callback due = std::exchange(wait.callback, nullptr)) due();
                          });
  }

  Descriptor descriptor;
  Wait read;
  Wait write;
};

Watch::Watch(Loop& loop, int fd) : state_(std::make_shared<State>(loop.state_->context, fd)) {}

Watch::~Watch() {
  state_->read.callback = nullptr;
  state_->write.callback = nullptr;
  state_->descriptor.release();
}

void Watch::when_readable(Callback callback) {
  state_->start(Descriptor::wait_read, state_->read, std::move(callback));
}

void Watch::when_writable(Callback callback) {
  state_->start(Descriptor::wait_write, state_->write, std::move(callback));
}

struct Timer::State {
  explicit State(asio::io_context& context) : timer(context.get_executor()) {}

  asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor> timer;
  Callback callback;
  // Asio cannot cancel a wait that has already expired, so each start is numbered and the handler
  // of an earlier one does nothing.
  unsigned round = 0;
};

Timer::Timer(Loop& loop) : state_(std::make_shared<State>(loop.state_->context)) {}
Timer::~Timer() { cancel(); }

void Timer::start(std::chrono::milliseconds delay, Callback callback) {
  state_->callback = std::move(callback);
  state_->timer.expires_after(delay);
  state_->timer.async_wait([state = state_, round = ++state_->round](boost::system::error_code) {
    if (round == state->round) std::exchange(state->callback, nullptr)();
  });
}

void Timer::cancel() {
  ++state_->round;
  state_->callback = nullptr;
  state_->timer.cancel();
}

}  // namespace jail::sys
