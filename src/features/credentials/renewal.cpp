#include "features/credentials/renewal.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "features/credentials/key_rules.h"

namespace jail::credentials {
namespace {

using std::chrono::milliseconds;

/// The least time between two readings that a 401 causes, and the wait after a failed reading.
constexpr milliseconds kRenewalPause{10'000};
/// After this, requests go on with the last value while the reading continues.
constexpr milliseconds kMaxRenewalWait{30'000};
constexpr size_t kMaxEarlierValues = 2;

milliseconds since_boot() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return milliseconds(now.tv_sec * 1000 + now.tv_nsec / 1'000'000);
}

}  // namespace

Renewal::Renewal(sys::Loop& loop, std::string value, milliseconds period, Hooks hooks)
    : loop_(loop),
      value_(std::move(value)),
      period_(period),
      hooks_(std::move(hooks)),
      due_(since_boot() + period) {}

bool Renewal::renew_if_due() {
  const Time now = since_boot();
  if (thread_.joinable()) return hooks_.waits_for_ever || now < began_ + kMaxRenewalWait;
  if (now < due_ && (!rejected_ || now < deaf_until_)) return false;
  began_ = now;
  thread_ = std::jthread(
      [&loop = loop_, self = weak_from_this(), read = hooks_.make_reader()](std::stop_token stop) {
        std::string value;
        std::string failure;
        try {
          value = read(std::move(stop));
        } catch (const std::exception& error) {
          failure = error.what();
        }
        loop.post([self, value, failure] {
          if (const auto renewal = self.lock()) renewal->finish(value, failure);
        });
      });
  return true;
}

void Renewal::note_rejected(const std::string& fingerprint) {
  if (fingerprint == fingerprint_of(value_)) rejected_ = true;
}

void Renewal::finish(const std::string& value, const std::string& failure) {
  thread_.join();
  const Time now = since_boot();
  if (std::exchange(rejected_, false)) deaf_until_ = now + kRenewalPause;
  const bool was_failing = std::exchange(failing_, value.empty());
  due_ = now + (failing_ ? std::min(period_, kRenewalPause) : period_);
  if (failing_ && !was_failing) hooks_.on_failure(failure);
  if (failing_ || value == value_) return;
  hooks_.on_value(value);
  earlier_.push_back(std::exchange(value_, value));
  if (earlier_.size() > kMaxEarlierValues) earlier_.erase(earlier_.begin());
}

}  // namespace jail::credentials
