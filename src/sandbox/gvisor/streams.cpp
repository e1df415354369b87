// The part of streams.h that moves bytes.
#include "sandbox/gvisor/streams.h"

#include <sys/ioctl.h>
#include <termios.h>

#include <algorithm>
#include <array>
#include <climits>

#include "sys/files.h"

namespace jail::sandbox::gvisor {
namespace {

/// Charged for each chunk, so that empty ones are not free.
constexpr int64_t kChunkCost = 256;
constexpr size_t kMaxBacklog = size_t{1} << 20;

bool is_ready(int fd, short event) {
  pollfd wanted{fd, event, 0};
  return ::poll(&wanted, 1, 0) > 0;
}

ssize_t write_some(const Stream& stream, std::string_view bytes) {
  const int fd = stream.fd.get();
  const mode_t mode = stream.is_shared ? sys::stat_of(fd).st_mode : 0;
  if (S_ISSOCK(mode)) return ::send(fd, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (!S_ISFIFO(mode)) return ::write(fd, bytes.data(), bytes.size());
  errno = EAGAIN;
  return is_ready(fd, POLLOUT) ? ::write(fd, bytes.data(), std::min<size_t>(bytes.size(), PIPE_BUF))
                               : -1;
}

}  // namespace

Streams::Streams(Link link, bool is_guest)
    : link_(std::move(link)), is_guest_(is_guest), last_id_(is_guest ? 1 : kTerminalStream) {}

void Streams::step(std::span<pollfd> others, int timeout) {
  // Only now, so that the caller has first seen the packets that came before an end.
  for (auto entry = streams_.begin(); entry != streams_.end();)
    entry = wind_down(entry->second) ? streams_.erase(entry) : std::next(entry);
  link_.flush();

  std::vector<pollfd> events = {link_.input_event(), link_.output_event()};
  // Most frames get an answer, so a guest that reads none is not heard either.
  if (!is_guest_ && link_.backlog() > 4 * kMaxBacklog) events[0].fd = -1;
  for (const auto& [id, stream] : streams_) {
    const bool writes = stream.is_connecting || may_deliver(stream);
    // A stream that waits for a child is woken by that.
    const bool reads = wants_input(stream) && !(stream.is_waiting && has_output_to_send(stream));
    const auto wanted = static_cast<short>((reads ? POLLIN : 0) | (writes ? POLLOUT : 0));
    events.push_back({wanted != 0 ? stream.fd.get() : -1, wanted, 0});
  }
  events.insert(events.end(), others.begin(), others.end());
  if (::poll(events.data(), events.size(), timeout) < 0 && errno != EINTR) sys::throw_errno("wait");
  std::copy(events.end() - std::ssize(others), events.end(), others.begin());

  auto event = events.begin() + 2;
  for (auto& [id, stream] : streams_) {
    stream.is_readable = (event->events & POLLIN) != 0 && (event->revents & ~POLLOUT) != 0;
    if (event++->revents != 0) stream.is_connecting = false;
  }
  for (auto& [id, stream] : streams_) {
    if (stream.is_readable && stream.kind != StreamKind::packets) read_bytes(stream);
  }
  for (auto& [id, stream] : streams_) {
    if (stream.is_readable && stream.kind == StreamKind::packets) read_packets(stream);
  }
  if (events[0].revents != 0) link_.fill();
  while (auto frame = link_.next()) take(std::move(*frame));
  for (auto& [id, stream] : streams_) deliver(stream);
}

void Streams::take(Frame frame) {
  if (auto* data = std::get_if<frame::Data>(&frame)) {
    take_data(std::move(*data));
  } else if (const auto* credit = std::get_if<frame::Credit>(&frame)) {
    if (Stream* stream = find(credit->id))
      stream->credit = std::min(stream->credit + credit->size, kWindow);
  } else if (const auto* shutdown = std::get_if<frame::Shutdown>(&frame)) {
    if (Stream* stream = find(shutdown->id)) stream->got_shutdown = true;
  } else if (const auto* reset = std::get_if<frame::Reset>(&frame)) {
    if (Stream* stream = find(reset->id)) stream->got_reset = stream->got_shutdown = true;
  } else {
    on_frame(std::move(frame));
  }
}

void Streams::take_data(frame::Data data) {
  Stream* stream = find(data.id);
  // A source has had its shutdown from the start.
  if (stream == nullptr || stream->got_shutdown) {
    for (const Passed& passed : data.passed) link_.send(frame::Reset{passed.id});
    return;
  }
  if (stream->owed >= kWindow && !is_guest_) ipc::throw_malformed("its stream has no credit");
  if (stream->kind != StreamKind::packets && !data.passed.empty())
    ipc::throw_malformed("its stream takes no descriptors");
  stream->owed += std::ssize(data.bytes) + kChunkCost;
  std::vector<sys::Fd> descriptors = receive(data.passed, data.id);
  stream->pending.push_back({++arrivals_, {std::move(data.bytes), std::move(descriptors)}});
}

bool Streams::wants_input(const Stream& stream) const {
  return !stream.input_ended && !stream.got_reset && !stream.has_failed && stream.credit > 0 &&
         link_.backlog() < kMaxBacklog;
}

void Streams::send_data(Stream& stream, std::string bytes, std::vector<Passed> passed) {
  before_sending(stream);
  stream.credit -= std::ssize(bytes) + kChunkCost;
  stream.sent_ahead += std::ssize(bytes) + kChunkCost;
  link_.send(frame::Data{stream.id, std::move(bytes), std::move(passed)});
}

void Streams::read_bytes(Stream& stream) {
  std::array<char, size_t{64} * 1024> buffer;  // NOLINT(*-member-init): read fills it.
  const ssize_t count = ::read(stream.fd.get(), buffer.data(), buffer.size());
  if (count > 0) return send_data(stream, {buffer.data(), static_cast<size_t>(count)});
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  termios modes{};
  if (count == 0 && stream.kind == StreamKind::terminal && !is_guest_ &&
      ::tcgetattr(stream.fd.get(), &modes) == 0) {
    // Under EXTPROC, that is how the kernel gives a lone Ctrl-D.
    return send_data(stream, std::string(1, static_cast<char>(modes.c_cc[VEOF])));
  }
  (count < 0 && stream.kind == StreamKind::socket ? stream.has_failed : stream.input_ended) = true;
}

/// A report that a command has ended must not overtake its output. A process that stays behind and
/// writes on holds the report up only for as much as a pipe can have had in it.
bool Streams::has_output_to_send(const Stream& parent) {
  constexpr int64_t kMaxPipeSize = int64_t{1} << 20;
  return std::ranges::any_of(streams_, [&](const auto& entry) {
    const Stream& child = entry.second;
    return child.parent == parent.id && child.kind != StreamKind::packets && !child.input_ended &&
           !child.got_reset && child.sent_ahead < kMaxPipeSize && is_ready(child.fd.get(), POLLIN);
  });
}

void Streams::read_packets(Stream& stream) {
  if (is_guest_ && !std::exchange(stream.is_waiting, true)) {
    for (auto& [id, child] : streams_) child.sent_ahead *= child.parent == stream.id ? 0 : 1;
  }
  if (is_guest_ && has_output_to_send(stream)) return;
  stream.is_waiting = false;
  ipc::Received message;
  try {
    const auto result = ipc::receive_packet(stream.fd.get(), kMaxPacketSize, message);
    stream.input_ended = result == ipc::Transfer::peer_gone;
    if (result != ipc::Transfer::done) return;
    const int input = is_guest_ ? -1 : standard_input_in(message);
    std::vector<Passed> passed = pass(std::move(message.descriptors), input, stream.id);
    send_data(stream, std::move(message.bytes), std::move(passed));
  } catch (const sys::Error&) {
    stream.has_failed = true;
  }
}

bool Streams::may_deliver(const Stream& stream) const {
  if (stream.pending.empty() || stream.is_connecting || stream.has_failed) return false;
  if (is_guest_ || stream.kind != StreamKind::packets) return true;
  return std::ranges::none_of(streams_, [&](const auto& entry) {
    const Stream& child = entry.second;
    return child.parent == stream.id && child.kind != StreamKind::packets && !child.has_failed &&
           !child.pending.empty() && child.pending.front().arrival < stream.pending.front().arrival;
  });
}

void Streams::deliver(Stream& stream) try {
  for (; may_deliver(stream); stream.pending.pop_front()) {
    Stream::Chunk& chunk = stream.pending.front();
    const std::string& bytes = chunk.message.bytes;
    if (stream.kind == StreamKind::packets) {
      ipc::Encoded packet{bytes};
      for (const auto& fd : chunk.message.descriptors) packet.descriptors.push_back(fd.get());
      // If the reader is gone, what it had sent is still to be read.
      if (ipc::send_packet(stream.fd.get(), packet) == ipc::Transfer::would_block) break;
      chunk.written = bytes.size();
    }
    while (chunk.written < bytes.size()) {
      const ssize_t count = write_some(stream, std::string_view(bytes).substr(chunk.written));
      if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
      chunk.written += sys::check(count, "relay a stream");
    }
    if (!chunk.is_own) stream.delivered += std::ssize(bytes) + kChunkCost;
    if (stream.delivered < kWindow / 4) continue;
    link_.send(frame::Credit{stream.id, static_cast<uint32_t>(stream.delivered)});
    stream.owed -= std::exchange(stream.delivered, 0);
  }
} catch (const sys::Error&) {
  // A server may answer and close before it has read the whole request.
  const bool has_answer = stream.kind == StreamKind::socket && !stream.input_ended;
  stream.has_failed = !has_answer;
  stream.got_shutdown = stream.output_ended = stream.was_cut_short = true;
  stream.pending.clear();
}

bool Streams::wind_down(Stream& stream) {
  if (stream.input_ended && !stream.sent_shutdown) {
    // A failure to start a command is reported before its exec pipe closes.
    Stream* parent = is_guest_ && stream.kind == StreamKind::source ? find(stream.parent) : nullptr;
    if (parent != nullptr && wants_input(*parent)) read_packets(*parent);
    link_.send(frame::Shutdown{stream.id});
    stream.sent_shutdown = true;
  }
  if (stream.got_shutdown && stream.pending.empty() && !stream.is_connecting &&
      !std::exchange(stream.output_ended, true) && !stream.got_reset &&
      stream.kind == StreamKind::socket)
    ::shutdown(stream.fd.get(), SHUT_WR);

  // Only a socket is of use with one direction ended.
  const bool ends_at_once =
      stream.kind == StreamKind::packets || stream.kind == StreamKind::terminal;
  const bool is_orphan =
      is_guest_ && stream.kind == StreamKind::terminal && find(stream.parent) == nullptr;
  const bool is_broken =
      stream.has_failed || is_orphan || (stream.was_cut_short && stream.input_ended);
  if (!is_broken &&
      !(stream.output_ended && (stream.input_ended || stream.got_reset || ends_at_once)) &&
      !(stream.input_ended && ends_at_once))
    return false;
  if (is_broken) link_.send(frame::Reset{stream.id});
  if (stream.got_reset && stream.kind == StreamKind::socket) abort_on_close(stream.fd.get());
  on_gone(stream);
  return true;
}

}  // namespace jail::sandbox::gvisor
