#include "features/audit/chain.h"

#include <charconv>
#include <chrono>

#include "sys/format.h"
#include "sys/hash.h"

namespace jail::audit {
namespace {

constexpr std::string_view kOpening = R"({"seq":)";
constexpr std::string_view kBeforeHash = R"(,"hash":")";
constexpr std::string_view kClosing = "\"}";
constexpr size_t kHashSize = 64;

/// The current time as RFC 3339, in UTC. It avoids gmtime(), which would read the time zone file
/// first.
std::string now() {
  using namespace std::chrono;
  const auto time = floor<microseconds>(system_clock::now());
  const year_month_day date(floor<days>(time));
  const hh_mm_ss clock(time - floor<days>(time));
  return sys::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     clock.subseconds().count());
}

}  // namespace

std::string Chain::extend(const Fields& event) {
  std::string line = sys::format(R"({}{},"time":"{}",{})", kOpening, ++size_, now(), event.json());
  head_ = sys::sha256_hex(head_ + line);
  return line.append(kBeforeHash).append(head_).append(kClosing).append("\n");
}

std::string Chain::follow(std::string_view line) {
  constexpr size_t kTail = kBeforeHash.size() + kHashSize + kClosing.size();
  const std::string_view body = line.substr(0, line.size() - std::min(kTail, line.size()));
  const std::string_view tail = line.substr(body.size());
  if (!body.starts_with(kOpening) || !tail.starts_with(kBeforeHash) || !tail.ends_with(kClosing))
    return line.ends_with('\r') ? "its line ending has been changed to CRLF" : "it is not a record";
  uint64_t number = 0;
  std::from_chars(body.begin() + kOpening.size(), body.end(), number);
  if (number != size_ + 1) {
    return sys::format("record {} stands where record {} belongs, so one was removed or moved",
                       number, size_ + 1);
  }
  std::string hash = sys::sha256_hex(head_ + std::string(body));
  if (hash != tail.substr(kBeforeHash.size(), kHashSize))
    return "its hash does not match, so it or the record before was edited";
  head_ = std::move(hash);
  ++size_;
  return "";
}

}  // namespace jail::audit
