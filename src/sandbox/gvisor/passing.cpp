// The part of streams.h that makes streams of descriptors, and descriptors of streams.
#include <fcntl.h>

#include <algorithm>

#include "sandbox/gvisor/streams.h"
#include "sandbox/pty.h"
#include "sys/files.h"

namespace jail::sandbox::gvisor {
namespace {

StreamKind kind_of_descriptor(int fd, bool is_input, bool is_guest) {
  int type = 0;
  socklen_t size = sizeof type;
  if (::getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_SEQPACKET)
    return StreamKind::packets;
  if (is_guest && ::isatty(fd) != 0) return StreamKind::terminal;
  return is_input || (::fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY ? StreamKind::source
                                                                    : StreamKind::sink;
}

StreamKind opposite(StreamKind kind) {
  if (kind == StreamKind::source) return StreamKind::sink;
  return kind == StreamKind::sink ? StreamKind::source : kind;
}

/// The descriptor to keep, and the one to pass on.
std::pair<sys::Fd, sys::Fd> make_ends(StreamKind kind) {
  if (kind == StreamKind::terminal) {
    Pty pty = open_pty();
    return {std::move(pty.terminal), std::move(pty.master)};
  }
  if (kind == StreamKind::packets) return sys::make_socket_pair(SOCK_SEQPACKET);
  if (kind == StreamKind::socket) return sys::make_socket_pair(SOCK_STREAM);
  sys::Pipe pipe = sys::make_pipe();
  if (kind == StreamKind::sink) std::swap(pipe.read, pipe.write);
  return {std::move(pipe.read), std::move(pipe.write)};
}

bool is_same_file(int one, int other) {
  const struct stat first = sys::stat_of(one);
  const struct stat second = sys::stat_of(other);
  return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/// A shared pipe takes only PIPE_BUF at a time without blocking. Opened anew, it has flags of its
/// own.
void unshare_pipe(Stream& sink) {
  if (!S_ISFIFO(sys::stat_of(sink.fd.get()).st_mode)) return;
  sys::Fd own(::open(sys::proc_path(sink.fd.get()).c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  if (!own) return;
  sink.fd = std::move(own);
  sink.is_shared = false;
}

}  // namespace

void abort_on_close(int socket) {
  const linger at_once{1, 0};
  ::setsockopt(socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

int standard_input_in(const ipc::Received& packet) try {
  if (packet.descriptors.empty()) return -1;
  ipc::Received copy{packet.bytes};
  for (const auto& fd : packet.descriptors) copy.descriptors.push_back(ipc::duplicate(fd.get()));
  const auto decoded = ipc::decode<Order>(std::move(copy));
  const auto* exec = std::get_if<order::Exec>(&decoded);
  return exec != nullptr && exec->streams.input.file ? packet.descriptors.front().get() : -1;
} catch (const sys::Error&) {
  return -1;  // It is of another protocol.
}

Stream* Streams::find(StreamId id) {
  const auto found = streams_.find(id);
  return found == streams_.end() ? nullptr : &found->second;
}

Stream& Streams::add(StreamId id, StreamKind kind, sys::Fd fd, StreamId parent) {
  if (id == 0 || streams_.contains(id)) ipc::throw_malformed("its stream exists");
  Stream& stream = streams_[id];
  stream.id = id;
  stream.kind = kind;
  stream.fd = std::move(fd);
  stream.parent = parent;
  stream.input_ended = stream.sent_shutdown = kind == StreamKind::sink;
  stream.got_shutdown = kind == StreamKind::source;
  return stream;
}

std::vector<Passed> Streams::pass(std::vector<sys::Fd> descriptors, int input, StreamId parent) {
  std::vector<Passed> passed;
  for (sys::Fd& fd : descriptors) {
    const StreamKind kind = kind_of_descriptor(fd.get(), fd.get() == input, is_guest_);
    // After 2>&1, one stream keeps the order of the two.
    const auto twin = std::ranges::find_if(passed, [&](const Passed& earlier) {
      const Stream& other = *find(earlier.id);
      return kind == StreamKind::sink && other.kind == kind &&
             is_same_file(other.fd.get(), fd.get());
    });
    if (twin != passed.end()) {
      passed.push_back(Passed(*twin));
      continue;
    }
    Stream& stream = add(next_id(), kind, std::move(fd), parent);
    stream.is_shared = kind != StreamKind::terminal;
    if (!stream.is_shared) set_nonblocking(stream.fd.get());
    if (kind == StreamKind::sink) unshare_pipe(stream);
    passed.push_back({stream.id, opposite(kind)});
  }
  return passed;
}

std::vector<sys::Fd> Streams::receive(const std::vector<Passed>& passed, StreamId parent) {
  if (passed.size() > ipc::kMaxDescriptors ||
      (!passed.empty() && streams_.size() >= 2 * kMaxStreams))
    ipc::throw_malformed("it has too many descriptors");
  std::vector<sys::Fd> descriptors;
  for (const auto& [id, kind] : passed) {
    const auto first =
        static_cast<size_t>(std::ranges::find(passed, id, &Passed::id) - passed.begin());
    if (first < descriptors.size()) {
      descriptors.push_back(ipc::duplicate(descriptors[first].get()));
      continue;
    }
    auto [kept, given] = make_ends(kind);
    set_nonblocking(kept.get());
    add(id, kind, std::move(kept), parent);
    descriptors.push_back(std::move(given));
  }
  return descriptors;
}

}  // namespace jail::sandbox::gvisor
