// Carries many byte streams over the one that a transport gives, so that a run logs in only once.
// Both machines run it. The peer may be hostile: it cannot make this side hold more than a window
// of bytes for each channel that is open, and only home opens channels.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "sys/fd.h"

namespace jail::remote {

/// On both machines, a channel appears as a stream socket.
class Multiplexer {
 public:
  /// `accept` gets each channel that the peer opens. If it is empty, the peer may open none.
  Multiplexer(int input, int output, std::function<void(sys::Fd)> accept = {});

  /// Relays until the stream ends, breaks the rules, is silent for a minute or stop() is called.
  /// All channels then end.
  void run();
  // Any thread may call these.
  sys::Fd open();
  void stop();
  /// This turns false before the channels are closed, so a reader that sees the end of its channel
  /// can tell whether the connection was lost.
  bool is_open() const { return is_open_; }

 private:
  enum class Kind : uint32_t { open, data, end, close, credit };
  struct Header {
    Kind kind;
    uint32_t channel;
    uint32_t size;  ///< Of the data that follows, or of the credit.
  };
  struct Channel {
    sys::Fd socket;
    size_t credit;
    std::string unsent;
    size_t owed = 0;  ///< Bytes that were delivered, but not yet credited to the peer.
    bool has_read_all = false;
    bool peer_ended = false;
    bool peer_closed = false;
  };

  bool turn();
  bool take_frames();
  bool take(const Header& header, std::string_view data);
  /// False if the channel is finished.
  bool serve(uint32_t id, Channel& channel, short events);
  void queue(Kind kind, uint32_t channel, size_t size = 0, std::string_view data = {});

  int input_;
  int output_;
  std::function<void(sys::Fd)> accept_;
  sys::Fd wake_;
  std::atomic<bool> is_open_ = true;
  std::mutex mutex_;  ///< Guards `opened_`.
  std::vector<sys::Fd> opened_;
  uint32_t last_id_ = 0;
  std::map<uint32_t, Channel> channels_;
  std::string received_;
  std::string unsent_;
  std::chrono::steady_clock::time_point heard_;
  std::chrono::steady_clock::time_point beaten_;
};

/// Copies both ways until `far` has ended or `near_out` takes no more. The end of `near_in` is
/// passed on. `filter` rewrites what comes from `far`, which is a socket.
void relay(int near_in, int near_out, int far,
           const std::function<void(std::string_view, std::string&)>& filter = {});

}  // namespace jail::remote
