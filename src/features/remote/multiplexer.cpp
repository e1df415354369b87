#include "features/remote/multiplexer.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "sys/process.h"
#include "terminal/pty_master.h"

namespace jail::remote {
namespace {

constexpr size_t kWindow = size_t{2} << 20;
constexpr size_t kMaxFrame = size_t{64} << 10;
// Neither sshd nor a pod soon notices a peer that has vanished, and the run would keep that peer's
// viewers attached. So each side sends heartbeats, and ends a silent connection.
constexpr std::chrono::milliseconds kHeartbeat{5000};
constexpr std::chrono::seconds kMaxSilence{60};

void stop_blocking(int fd) { ::fcntl(fd, F_SETFL, ::fcntl(fd, F_GETFL) | O_NONBLOCK); }

/// Appends at most `limit` bytes. False at the end of the stream.
bool read_into(int fd, std::string& bytes, size_t limit = kMaxFrame) {
  std::array<char, kMaxFrame> buffer;
  const ssize_t size =
      sys::retry([&] { return ::read(fd, buffer.data(), std::min(limit, buffer.size())); });
  if (size > 0) bytes.append(buffer.data(), size);
  return size > 0 || (size < 0 && errno == EAGAIN);
}

pollfd wait_on(int fd, bool reads, bool writes) {
  return {reads || writes ? fd : -1,
          static_cast<short>((reads ? POLLIN : 0) | (writes ? POLLOUT : 0)), 0};
}

}  // namespace

Multiplexer::Multiplexer(int input, int output, std::function<void(sys::Fd)> accept)
    : input_(input),
      output_(output),
      accept_(std::move(accept)),
      wake_(sys::own(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd")) {}

sys::Fd Multiplexer::open() {
  auto [ours, theirs] = sys::make_socket_pair(SOCK_STREAM);
  const std::lock_guard lock(mutex_);
  if (is_open_) opened_.push_back(std::move(ours));
  ::eventfd_write(wake_.get(), 1);
  return std::move(theirs);
}

void Multiplexer::stop() {
  is_open_ = false;
  ::eventfd_write(wake_.get(), 1);
}

void Multiplexer::run() {
  stop_blocking(input_);
  stop_blocking(output_);
  heard_ = std::chrono::steady_clock::now();
  try {
    while (is_open_ && turn()) {
    }
  } catch (const sys::Error&) {  // NOLINT(bugprone-empty-catch): it counts as a lost connection.
  }
  const std::lock_guard lock(mutex_);
  is_open_ = false;
  opened_.clear();
  for (auto& [id, channel] : channels_) terminal::write_some(channel.socket.get(), channel.unsent);
  channels_.clear();
}

void Multiplexer::queue(Kind kind, uint32_t channel, size_t size, std::string_view data) {
  const Header header{kind, channel, static_cast<uint32_t>(size)};
  unsent_.append(reinterpret_cast<const char*>(&header), sizeof header).append(data);
}

bool Multiplexer::turn() {
  // A peer that reads nothing could otherwise pile up credits without end.
  const bool has_room = unsent_.size() < 4 * kMaxFrame;
  std::vector<pollfd> events = {wait_on(input_, unsent_.size() < kWindow * 16, false),
                                wait_on(output_, false, !unsent_.empty()),
                                wait_on(wake_.get(), true, false)};
  for (const auto& [id, channel] : channels_) {
    const bool reads = !channel.has_read_all && channel.credit > 0 && has_room;
    events.push_back(wait_on(channel.socket.get(), reads, !channel.unsent.empty()));
    if (channel.has_read_all) events.back().fd = channel.socket.get();  // For POLLHUP.
  }
  sys::check(sys::retry([&] { return ::poll(events.data(), events.size(), kHeartbeat.count()); }),
             "poll");
  const auto now = std::chrono::steady_clock::now();
  if (events[0].revents != 0) heard_ = now;
  if (now - heard_ > kMaxSilence) return false;
  if (now - beaten_ >= kHeartbeat) {
    beaten_ = now;
    queue(Kind::credit, 0);  // The heartbeat: no channel has the number 0.
  }

  size_t index = 3;
  for (auto entry = channels_.begin(); entry != channels_.end(); ++index) {
    const short came = events[index].revents;
    entry = came == 0 || serve(entry->first, entry->second, came) ? std::next(entry)
                                                                  : channels_.erase(entry);
  }
  if (eventfd_t count = 0; events[2].revents != 0 && ::eventfd_read(wake_.get(), &count) == 0) {
    const std::lock_guard lock(mutex_);
    for (sys::Fd& socket : std::exchange(opened_, {})) {
      stop_blocking(socket.get());
      channels_.emplace(++last_id_, Channel{std::move(socket), kWindow});
      queue(Kind::open, last_id_);
    }
  }
  if (events[0].revents != 0 && !(read_into(input_, received_) && take_frames())) return false;
  return terminal::write_some(output_, unsent_);
}

bool Multiplexer::serve(uint32_t id, Channel& channel, short events) {
  const int socket = channel.socket.get();
  if (const size_t before = channel.unsent.size(); before > 0) {
    if (!terminal::write_some(socket, channel.unsent)) channel.unsent.clear();
    channel.owed += before - channel.unsent.size();
    if (channel.owed >= kWindow / 4) queue(Kind::credit, id, std::exchange(channel.owed, 0));
  }
  if (channel.unsent.empty() && channel.peer_closed) return false;
  if (channel.unsent.empty() && channel.peer_ended) ::shutdown(socket, SHUT_WR);
  if (!channel.has_read_all && channel.credit > 0 && (events & ~POLLOUT) != 0) {
    std::string data;
    channel.has_read_all = !read_into(socket, data, channel.credit);
    channel.credit -= data.size();
    if (!data.empty()) queue(Kind::data, id, data.size(), data);
    if (channel.has_read_all) queue(Kind::end, id);
  }
  if (!channel.has_read_all || (events & (POLLHUP | POLLERR)) == 0) return true;
  queue(Kind::close, id);
  return false;
}

bool Multiplexer::take_frames() {
  std::string_view rest = received_;
  for (Header header{}; rest.size() >= sizeof header;) {
    std::memcpy(&header, rest.data(), sizeof header);
    const size_t size = header.kind == Kind::data ? header.size : 0;
    if (size > kMaxFrame) return false;
    if (rest.size() < sizeof header + size) break;
    if (!take(header, rest.substr(sizeof header, size))) return false;
    rest.remove_prefix(sizeof header + size);
  }
  received_.erase(0, received_.size() - rest.size());
  return true;
}

bool Multiplexer::take(const Header& header, std::string_view data) {
  if (header.kind > Kind::credit) return false;
  if (header.kind == Kind::open) {
    if (!accept_) return false;
    auto [ours, theirs] = sys::make_socket_pair(SOCK_STREAM);
    stop_blocking(ours.get());
    channels_.emplace(header.channel, Channel{std::move(ours), kWindow});
    accept_(std::move(theirs));
    return true;
  }
  const auto found = channels_.find(header.channel);
  if (found == channels_.end()) return true;  // The peer sent this before it saw our close.
  Channel& channel = found->second;
  channel.unsent += data;
  if (header.kind == Kind::credit) channel.credit += header.size;
  if (channel.unsent.size() > kWindow || channel.credit > kWindow) return false;
  channel.peer_ended = channel.peer_ended || header.kind == Kind::end;
  channel.peer_closed = channel.peer_closed || header.kind == Kind::close;
  if (!serve(found->first, channel, 0)) channels_.erase(found);
  return true;
}

void relay(int near_in, int near_out, int far,
           const std::function<void(std::string_view, std::string&)>& filter) {
  for (const int fd : {near_in, near_out, far}) stop_blocking(fd);
  std::string to_near;
  std::string to_far;
  for (bool near_is_open = true, far_is_open = true; far_is_open || !to_near.empty();) {
    std::array events = {wait_on(near_in, near_is_open && to_far.empty(), false),
                         wait_on(far, far_is_open && to_near.empty(), false),
                         wait_on(near_out, false, !to_near.empty()),
                         wait_on(far, false, !to_far.empty())};
    sys::retry([&] { return ::poll(events.data(), events.size(), -1); });
    if (events[0].revents != 0) {
      near_is_open = read_into(near_in, to_far);
      if (!near_is_open) ::shutdown(far, SHUT_WR);
    }
    if (events[1].revents != 0) {
      std::string bytes;
      far_is_open = read_into(far, bytes);
      filter ? filter(bytes, to_near) : void(to_near = std::move(bytes));
    }
    if (!terminal::write_some(far, to_far)) to_far.clear();
    if (!terminal::write_some(near_out, to_near)) return;
  }
}

}  // namespace jail::remote
