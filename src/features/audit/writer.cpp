#include "features/audit/writer.h"

#include <bit>

#include "sys/files.h"

namespace jail::audit {

size_t Writer::write(const Fields& event) {
  Chain next = chain_;
  const std::string line = next.extend(event);
  sys::write_all(file_.get(), line, "the audit log");
  chain_ = std::move(next);
  if (syslog_) syslog_->send({line.data(), line.size() - 1}, kind_of(event), chain_);
  return line.size();
}

void Writer::write_count(std::string_view kind, const Tally& tally) {
  write(Event("dropped").text("kind", kind).number("count", tally.dropped));
}

void Writer::record(const Fields& event) {
  const std::string_view kind = kind_of(event);
  Tally& tally = tallies_[std::string(kind)];
  // The second half of the budget is kept for events that differ from each other, so that a command
  // cannot hide one action by repeating another.
  if (tally.bytes < budget_ / 2 ||
      (tally.bytes < budget_ && tally.seen.insert(std::hash<std::string>()(event.json())).second)) {
    tally.bytes += write(event);
  } else if (std::has_single_bit(static_cast<uint64_t>(++tally.dropped))) {
    write_count(kind, tally);
  }
}

void Writer::close(const Fields& event) {
  for (const auto& [kind, tally] : tallies_) {
    if (std::popcount(static_cast<uint64_t>(tally.dropped)) > 1) write_count(kind, tally);
  }
  write(event);
}

}  // namespace jail::audit
