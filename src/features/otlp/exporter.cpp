#include "features/otlp/exporter.h"

#include <poll.h>
#include <sys/prctl.h>

#include <csignal>
#include <thread>

#include "features/audit/reader.h"
#include "features/otlp/client.h"
#include "features/otlp/encoding.h"

namespace jail::otlp {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using Clock = std::chrono::steady_clock;

constexpr size_t kMaxBatchRecords = 512;
constexpr size_t kMaxBatchSize = 256 << 10;
constexpr seconds kBatchInterval{1};
constexpr milliseconds kFirstPause{200};
constexpr milliseconds kMaxPause{30'000};
/// How long a required log may fail to arrive: while the command runs, and before or after it.
constexpr seconds kMaxOutage{15};
constexpr seconds kMaxOutageWhileWaiting{5};

class Exporter {
 public:
  Exporter(const ExporterChannel::Peer& supervisor, const Order& order)
      : supervisor_(supervisor), order_(order), log_(order.log), client_(order) {}

  /// Returns why a record was lost, or "".
  std::string run() {
    std::string problem;
    for (;;) {
      const bool was_complete = is_complete_;
      const bool is_full = fill_batch();
      if (!batch_.empty()) {
        const Delivery delivery = deliver(encode_logs(order_, batch_));
        if (problem.empty()) problem = delivery.problem;
        if (!delivery.problem.empty() && (order_.is_required || delivery.may_retry)) break;
        has_begun_ = true;
        supervisor_.send({});
      }
      if (is_full) continue;
      if (was_complete) break;
      await_end(kBatchInterval);
    }
    return problem;
  }

 private:
  /// True if there may be more.
  bool fill_batch() {
    batch_.clear();
    for (size_t size = 0; size < kMaxBatchSize && batch_.size() < kMaxBatchRecords;) {
      std::optional<std::string> line = log_.next();
      if (!line) return false;
      size += batch_.emplace_back(std::move(*line)).size();
    }
    return true;
  }

  /// Waits until the supervisor has completed the log or has died, for at most `limit`.
  void await_end(milliseconds limit) {
    pollfd channel{supervisor_.fd(), POLLIN, 0};
    if (::poll(&channel, 1, static_cast<int>(limit.count())) > 0) is_complete_ = true;
  }

  /// Without `required` it retries for as long as the run lasts, and once more at its end.
  Delivery deliver(const std::string& body) {
    const Clock::time_point start = Clock::now();
    for (milliseconds pause = kFirstPause;; pause = std::min(pause * 2, kMaxPause)) {
      Delivery delivery = client_.post(body);
      if (!delivery.may_retry) return delivery;
      const milliseconds wait = std::max<milliseconds>(pause, delivery.retry_after);
      if (!order_.is_required) {
        if (is_complete_) return delivery;
        await_end(wait);
        continue;
      }
      await_end({});
      const seconds limit = has_begun_ && !is_complete_ ? kMaxOutage : kMaxOutageWhileWaiting;
      const Clock::duration left = start + limit - Clock::now();
      if (left <= delivery.retry_after) return delivery;
      std::this_thread::sleep_for(std::min<Clock::duration>(wait, left));
    }
  }

  const ExporterChannel::Peer& supervisor_;
  const Order& order_;
  audit::Reader log_;
  Client client_;
  sys::Strings batch_;
  bool has_begun_ = false;
  bool is_complete_ = false;
};

}  // namespace

int run_exporter(const cli::Call& /*call*/) {
  ::prctl(PR_SET_NAME, "jail-otlp");
  sys::check(::prctl(PR_SET_DUMPABLE, 0), "close the exporter's memory");
  ::signal(SIGPIPE, SIG_IGN);
  const ExporterChannel::Peer supervisor{sys::Fd(STDIN_FILENO)};
  const std::optional<Order> order = supervisor.receive();
  if (!order) return 1;
  Progress last{.is_last = true};
  try {
    last.problem = Exporter(supervisor, *order).run();
  } catch (const std::exception& error) {
    last.problem = error.what();
  }
  supervisor.send(last);
  ::_exit(0);  // A lookup's thread may still be running.
}

}  // namespace jail::otlp
