// Copies bytes and packets between local descriptors and the link. gVisor passes no descriptor to
// the host, so one that a packet carries becomes one more stream. The bridge and the guest relay
// each derive from Streams. The peer may be hostile: it gets only new pipes, socket pairs and PTYs,
// and a bounded share of memory.
#pragma once

#include <deque>
#include <map>
#include <span>

#include "sandbox/gvisor/link.h"

namespace jail::sandbox::gvisor {

/// How much of a stream may be on its way at once.
constexpr int64_t kWindow = int64_t{128} * 1024;
constexpr size_t kMaxStreams = 4096;
constexpr size_t kMaxPacketSize = size_t{4} << 20;

struct Stream {
  struct Chunk {
    uint64_t arrival;  ///< Its place among the chunks of all streams.
    ipc::Received message;
    size_t written = 0;
    bool is_own = false;  ///< It did not come over the link.
  };

  StreamId id;
  StreamKind kind;
  sys::Fd fd;
  StreamId parent = 0;  ///< The stream whose packet carried it.
  /// A process outside shares the descriptor's flags, so it cannot be made non-blocking.
  bool is_shared = false;
  bool is_connecting = false;
  bool is_resolver = false;      ///< In the bridge: it leads to the name server.
  bool is_off_loopback = false;  ///< In the guest: its address is not a loopback address.

  int64_t credit = kWindow;
  bool is_readable = false;
  bool input_ended = false;
  bool sent_shutdown = false;
  bool is_waiting = false;  ///< It has a packet to send, once its children's output has gone.
  int64_t sent_ahead = 0;   ///< Since its parent began to wait.

  std::deque<Chunk> pending;
  int64_t owed = 0;  ///< The credit that the peer has spent, and not had back.
  int64_t delivered = 0;
  bool got_shutdown = false;
  bool output_ended = false;
  bool was_cut_short = false;  ///< A write has failed.
  bool has_failed = false;
  bool got_reset = false;

  /// For a terminal: the modes and the size that the peer was last told.
  std::string known_modes;
  std::string known_size;
};

/// Has closing a TCP socket reset its connection.
void abort_on_close(int socket);
/// The descriptor that is the standard input, if the packet is an order::Exec; or else -1.
int standard_input_in(const ipc::Received& packet);

class Streams {
 public:
  virtual ~Streams() = default;
  Streams(const Streams&) = delete;
  Streams& operator=(const Streams&) = delete;

 protected:
  Streams(Link link, bool is_guest);

  /// Waits up to `timeout` ms for any descriptor, those of `others` too, and moves what it can.
  void step(std::span<pollfd> others, int timeout);

  StreamId next_id() { return last_id_ += 2; }
  /// Throws if the id is taken.
  Stream& add(StreamId id, StreamKind kind, sys::Fd fd, StreamId parent = 0);
  Stream* find(StreamId id);
  /// Makes streams of descriptors. Of those that are open both ways, only `input` is read.
  std::vector<Passed> pass(std::vector<sys::Fd> descriptors, int input, StreamId parent);
  /// The other side of pass().
  std::vector<sys::Fd> receive(const std::vector<Passed>& passed, StreamId parent);

  /// A frame that is not about a stream's bytes.
  virtual void on_frame(Frame frame) = 0;
  /// Called before what was read from `stream` is sent.
  virtual void before_sending(Stream& stream) = 0;
  /// Called before a stream is removed.
  virtual void on_gone(const Stream& /*stream*/) {}

  Link link_;
  std::map<StreamId, Stream> streams_;

 private:
  void take(Frame frame);
  void take_data(frame::Data data);
  bool wants_input(const Stream& stream) const;
  void read_bytes(Stream& stream);
  void read_packets(Stream& stream);
  bool has_output_to_send(const Stream& parent);
  void send_data(Stream& stream, std::string bytes, std::vector<Passed> passed = {});
  bool may_deliver(const Stream& stream) const;
  void deliver(Stream& stream);
  /// True if the stream is finished.
  bool wind_down(Stream& stream);

  bool is_guest_;
  StreamId last_id_;
  uint64_t arrivals_ = 0;
};

}  // namespace jail::sandbox::gvisor
