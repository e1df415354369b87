#include "features/secret_files/live.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <atomic>
#include <thread>

#include "features/secret_files/live_judge.h"
#include "sys/format.h"
#include "sys/signals.h"

namespace jail::secret_files {
namespace {

using namespace std::chrono_literals;

class SecretWatcher final : public supervisor::RunningFeature {
 public:
  SecretWatcher(const supervisor::RunContext& context, int64_t searched_at, bool is_stale)
      : context_(context), is_stale_(is_stale), judge_(context, searched_at) {
    context.calls.announce_writes(judge_.authors().announcer());
    context.host_watch.before_resume([this] { catch_up(); });
    context.host_watch.after_grant([this] {
      const std::lock_guard lock(mutex_);
      judge_.adopt(context_.current_plan, 0);
      ::eventfd_write(wake_up_.get(), 1);
    });
    const sys::AllSignalsBlocked blocked;
    thread_ = std::thread([this] { serve(); });
  }
  ~SecretWatcher() override { stop_thread(); }

  void when_ready(const sys::Callback& ready) override {
    if (is_stale_) catch_up();
    ready();
  }

  void on_jail_ended() override {
    stop_thread();
    judge_.folders().stop();
  }

  void finish(supervisor::Outcome& /*outcome*/) override try {
    judge_.finish();
  } catch (const sys::Error& error) {
    // The next run takes the command's secret files for the user's, and hides them.
    terminal::print_notice(error);
  }

 private:
  using Clock = WatchedFolders::Clock;

  /// Setting the watches up takes longer than all of a short run, so such a run has none.
  static constexpr auto kWatchAfter = 50ms;
  /// While the command writes, its announcements and its events are read in batches. Waking this
  /// thread for each would slow it down.
  static constexpr auto kBatchTime = 5ms;
  /// The command's new folders are listed after a pause in its writes, or after kMaxDeferral.
  static constexpr auto kQuietTime = 30ms;
  static constexpr auto kMaxDeferral = 1s;

  void stop_thread() {
    is_stopping_ = true;
    ::eventfd_write(wake_up_.get(), 1);
    if (thread_.joinable()) thread_.join();
  }

  /// Deals with all that the user has done while the run was suspended, or waited to start.
  void catch_up() {
    const std::lock_guard lock(mutex_);
    watch_from_ = {};
    judge_.folders().poll_now();
    do {
      judge_.folders().release();
    } while (step() || judge_.folders().due() <= Clock::now());
    ::eventfd_write(wake_up_.get(), 1);
  }

  void serve() try {
    sandbox::request_short_time_slice();
    std::unique_lock lock(mutex_);
    while (!is_stopping_) {
      wait(lock);
      if (!is_stopping_) step();
    }
  } catch (const std::exception& error) {
    if (is_stopping_) return;
    const sys::Error failure(sys::format(
        "the command was ended, as new secret files could not be hidden: {}", error.what()));
    context_.loop.post([failure] { throw sys::Error(failure); });
  }

  Clock::time_point release_time() const {
    return std::min(last_write_ + kQuietTime, deferred_since_ + kMaxDeferral);
  }

  void wait(std::unique_lock<std::mutex>& lock) {
    const auto now = Clock::now();
    const bool is_batching = now < last_write_ + kBatchTime;
    auto due = std::min(std::max(judge_.folders().due(), watch_from_), judge_.due());
    if (judge_.folders().has_deferred()) due = std::min(due, release_time());
    if (is_batching) due = std::min(due, last_write_ + kBatchTime);
    // Events are batched only during a burst of writes, as a single event may be the user's.
    const bool skips_events = is_batching && own_rounds_ > 4;
    std::array<pollfd, 3> inputs = {{{wake_up_.get(), POLLIN, 0},
                                     {is_batching ? -1 : judge_.authors().fd(), POLLIN, 0},
                                     {skips_events ? -1 : judge_.folders().fd(), POLLIN, 0}}};
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(std::max(due, now) - now);
    lock.unlock();
    ::poll(inputs.data(), inputs.size(),
           due == Clock::time_point::max() ? -1 : static_cast<int>(left.count()));
    lock.lock();
    if (eventfd_t count = 0; inputs[0].revents != 0) ::eventfd_read(wake_up_.get(), &count);
  }

  /// True if there were events, and the command was not writing.
  bool step() {
    WatchedFolders& folders = judge_.folders();
    Authors& authors = judge_.authors();
    if (!folders.has_deferred()) deferred_since_ = Clock::now();
    const auto events = folders.read_events();
    if (events.empty()) authors.forget_folders();
    authors.catch_up();
    for (const auto& event : events) judge_.take(event);

    const auto now = Clock::now();
    if (authors.take_news()) {
      own_rounds_ += events.empty() ? 0 : 1;
      last_write_ = now;
    } else if (now >= last_write_ + kBatchTime) {
      own_rounds_ = 0;
    }
    if (now >= release_time()) folders.release();
    if (now >= watch_from_) folders.work();
    judge_.work();
    return !events.empty() && last_write_ != now;
  }

  const supervisor::RunContext& context_;
  const bool is_stale_;
  sys::Fd wake_up_ = sys::own(::eventfd(0, EFD_CLOEXEC), "make an eventfd");
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;  ///< Guards the members below.
  LiveJudge judge_;
  Clock::time_point watch_from_ = Clock::now() + kWatchAfter;
  Clock::time_point last_write_;
  Clock::time_point deferred_since_;
  size_t own_rounds_ = 0;  ///< How many batches of events in a row have come with announcements.
  std::thread thread_;
};

}  // namespace

std::unique_ptr<supervisor::RunningFeature> follow_run(const supervisor::RunContext& context,
                                                       int64_t searched_at, bool is_stale) {
  if (!context.plan.backend->can().mounts) return nullptr;
  return std::make_unique<SecretWatcher>(context, searched_at, is_stale);
}

}  // namespace jail::secret_files
