// A write is announced as its kind in one byte, and its two paths with a zero after each. One more
// byte follows the system call, and says whether it has succeeded.
#include "sandbox/monitor/announcements.h"

#include <fcntl.h>

#include <array>

#include "sys/error.h"
#include "sys/process.h"

namespace jail::sandbox::monitor {
namespace {

bool is_announced(const Write& write) {
  using Kind = Write::Kind;
  return write.kind != Kind::rmdir && write.kind != Kind::chmod;
}

/// The monitor has all signals blocked, so this is cut short only if the reader has gone.
void send_announcement(const sys::Fd& pipe, std::string_view bytes) {
  std::ignore = ::write(pipe.get(), bytes.data(), bytes.size());
}

}  // namespace

void Announcer::before(const Write& write) const {
  if (!pipe || !is_announced(write)) return;
  send_announcement(pipe, static_cast<char>(write.kind) + write.path + '\0' + write.source + '\0');
}

void Announcer::after(const Write& write, bool succeeded) const {
  if (pipe && is_announced(write)) send_announcement(pipe, succeeded ? "y" : "n");
}

Announcements::Announcements() {
  constexpr int kCapacity = 256 * 1024;
  sys::Pipe pipe = sys::make_pipe();
  read_end_ = std::move(pipe.read);
  write_end_ = std::move(pipe.write);
  ::fcntl(fd(), F_SETPIPE_SZ, kCapacity);
  sys::check(::fcntl(fd(), F_SETFL, O_NONBLOCK), "make a pipe");
}

void Announcements::read(const std::function<void(const Write&)>& visit) {
  constexpr size_t kMaxLength = size_t{1} << 20;
  std::array<char, size_t{64} * 1024> buffer;
  for (ssize_t size = buffer.size(); read_end_ && std::cmp_equal(size, buffer.size());) {
    size = ::read(fd(), buffer.data(), buffer.size());
    if (size == 0) read_end_.reset();
    if (size <= 0) return;
    std::string_view rest = unparsed_.append(buffer.data(), size);
    while (!rest.empty()) {
      if (unfinished_) {
        if (rest.front() == 'y') visit(*unfinished_);
        unfinished_.reset();
        rest.remove_prefix(1);
        continue;
      }
      const size_t middle = rest.find('\0', 1);
      const size_t end = middle == std::string::npos ? middle : rest.find('\0', middle + 1);
      if (end == std::string::npos) break;
      unfinished_ = {static_cast<Write::Kind>(rest.front()),
                     std::string(rest.substr(1, middle - 1)),
                     std::string(rest.substr(middle + 1, end - middle - 1))};
      rest.remove_prefix(end + 1);
    }
    unparsed_.erase(0, unparsed_.size() - rest.size());
    if (unparsed_.size() > kMaxLength)
      throw sys::Error("the write monitor has announced a path that is too long");
  }
}

}  // namespace jail::sandbox::monitor
