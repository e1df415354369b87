// Copies bytes between streams without parsing them, in the supervisor and in the proxy process.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "net/stream.h"
#include "sys/process.h"

namespace jail::net {

/// Moves bytes from stream to stream. Between sockets it uses splice(2) through a pipe that it
/// borrows only while bytes are in flight, so a silent connection holds no pipe and no buffer.
class Relay {
 public:
  enum class End : uint8_t { reached_count, source_ended, sink_closed };
  static constexpr uint64_t kAll = std::numeric_limits<uint64_t>::max();

  /// Copies `count` bytes, starting with from.input(). Throws sys::Error if `from` breaks.
  sys::Task<End> copy(Stream& from, Stream& to, uint64_t count = kAll);
  /// Copies everything and passes the end on: as a half-close, or as a reset if `from` broke.
  sys::Task<> copy_stream(Stream& from, Stream& to);
  /// Copies both ways until both have ended.
  sys::Task<> join(Stream& a, Stream& b);

 private:
  class Loan;

  std::vector<sys::Pipe> idle_;
  size_t lent_ = 0;
};

/// Awaits two tasks, but gives up at the first exception.
sys::Task<> both(sys::Task<>& a, sys::Task<>& b);

}  // namespace jail::net
