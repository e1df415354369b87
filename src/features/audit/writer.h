// Appends records to one audit log, and copies them to syslog. It runs in the supervisor. The
// command can cause any number of events, so each kind of event has a size budget.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_set>

#include "features/audit/syslog.h"
#include "sys/fd.h"

namespace jail::audit {

/// Each record is one write(2), so it survives if this process is killed. None is synced to the
/// disk.
class Writer {
 public:
  /// `budget` is the number of bytes that each kind of event may take.
  Writer(sys::Fd file, uint64_t budget) : file_(std::move(file)), budget_(budget) {}

  void copy_to(Syslog syslog) { syslog_ = std::move(syslog); }
  /// Writes the event, or only counts it if its kind has used up its budget. Throws sys::Error.
  void record(const Fields& event);
  /// Writes the counts of what was left out, and then the last record.
  void close(const Fields& event);

  /// The hash of the last record that was written.
  const std::string& head() const { return chain_.head(); }
  uint64_t missed_by_syslog() const { return syslog_ ? syslog_->missed() : 0; }

 private:
  struct Tally {
    uint64_t bytes = 0;
    int64_t dropped = 0;
    std::unordered_set<size_t> seen;
  };

  size_t write(const Fields& event);
  void write_count(std::string_view kind, const Tally& tally);

  sys::Fd file_;
  uint64_t budget_;
  Chain chain_;
  std::map<std::string, Tally, std::less<>> tallies_;
  std::optional<Syslog> syslog_;
};

}  // namespace jail::audit
