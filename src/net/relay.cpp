#include "net/relay.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <optional>

#include "net/socket.h"
#include "sys/faults.h"

namespace jail::net {
namespace {

// Pipes count against a quota of 64 MiB that all of the user's processes share. Beyond these few,
// bytes are copied.
constexpr size_t kMaxPipes = 16;
constexpr size_t kMaxIdlePipes = 4;
constexpr int kPipeSize = 512 * 1024;
constexpr unsigned kSplicesPerTurn = 4;

ssize_t move_bytes(int from, int to, uint64_t count) {
  return splice(from, nullptr, to, nullptr, std::min<uint64_t>(count, kPipeSize),
                SPLICE_F_NONBLOCK | SPLICE_F_MOVE);
}

}  // namespace

/// A pipe out of the pool, if one can be had. It goes back only if it is empty.
class Relay::Loan {
 public:
  explicit Loan(Relay& pool) : pool_(pool) {
    if (!pool_.idle_.empty()) {
      pipe_ = std::move(pool_.idle_.back());
      pool_.idle_.pop_back();
    } else if (pool_.lent_ < kMaxPipes) {
      open();
    }
    if (*this) ++pool_.lent_;
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    if (!*this) return;
    --pool_.lent_;
    if (held_ == 0 && pool_.idle_.size() < kMaxIdlePipes) pool_.idle_.push_back(std::move(pipe_));
  }

  explicit operator bool() const { return static_cast<bool>(pipe_.read); }

  /// As read(2), but any error other than EAGAIN throws.
  ssize_t load(Socket& from, uint64_t limit) {
    const ssize_t count = move_bytes(from.fd(), pipe_.write.get(), limit);
    if (count < 0 && errno != EAGAIN) sys::throw_errno("read from the connection");
    if (count > 0) held_ = count;
    return count;
  }

  sys::Task<bool> unload(Socket& to) {
    while (held_ > 0) {
      const ssize_t count = move_bytes(pipe_.read.get(), to.fd(), held_);
      if (count > 0) {
        held_ -= count;
      } else if (count < 0 && errno == EAGAIN) {
        co_await to.writable();
      } else {
        if (count < 0) sys::throw_if_fault("write to the connection");
        co_return false;
      }
    }
    co_return true;
  }

 private:
  void open() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return;
    pipe_ = {sys::Fd(ends[0]), sys::Fd(ends[1])};
    fcntl(ends[0], F_SETPIPE_SZ, kPipeSize);  // A smaller pipe is only slower.
    if (is_spare_descriptor(ends[1])) pipe_ = {};
  }

  Relay& pool_;
  sys::Pipe pipe_;
  size_t held_ = 0;
};

sys::Task<Relay::End> Relay::copy(Stream& from, Stream& to, uint64_t count) {
  Socket* source = to.socket() != nullptr ? from.socket() : nullptr;
  std::string& buffered = from.input();
  unsigned splices_left = 0;
  while (count > 0) {
    if (!buffered.empty()) {
      const size_t size = std::min<uint64_t>(count, buffered.size());
      const bool taken = co_await to.write(std::string_view(buffered).substr(0, size));
      if (!taken) co_return End::sink_closed;
      buffered.erase(0, size);
      count -= size;
      continue;
    }
    if (source != nullptr && splices_left == 0) {
      buffered.shrink_to_fit();
      co_await source->readable();
      splices_left = kSplicesPerTurn;
    }
    --splices_left;
    std::optional<Loan> pipe;
    if (source != nullptr) pipe.emplace(*this);
    const ssize_t loaded = pipe && *pipe ? pipe->load(*source, count) : 0;
    if (loaded > 0) {
      const bool taken = co_await pipe->unload(*to.socket());
      if (!taken) co_return End::sink_closed;
      count -= loaded;
    } else if (loaded < 0 && source->is_silent()) {
      splices_left = 0;
    } else {
      // There is no pipe, or splice stopped short: at the end, or at TCP's urgent mark, which only
      // an ordinary read passes.
      pipe.reset();
      const bool more = co_await from.fill();
      if (!more) co_return End::source_ended;
    }
  }
  co_return End::reached_count;
}

sys::Task<> Relay::copy_stream(Stream& from, Stream& to) {
  try {
    co_await copy(from, to);
  } catch (const sys::Error&) {
    to.abort();
    throw;
  }
  to.end_output();
}

sys::Task<> Relay::join(Stream& a, Stream& b) {
  auto forth = copy_stream(a, b);
  auto back = copy_stream(b, a);
  co_await both(forth, back);
}

sys::Task<> both(sys::Task<>& a, sys::Task<>& b) {
  co_await sys::Either(a, b);
  if (b.done()) co_await b;
  co_await a;
  co_await b;
}

}  // namespace jail::net
