#include "features/secret_files/live_sockets.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>

#include "sys/error.h"
#include "sys/path.h"
#include "sys/unix_socket.h"

namespace jail::secret_files {
namespace {

constexpr int64_t kNanosecondsInSecond = 1'000'000'000;

}  // namespace

// No datagram is sent, and a socket of any other type gives EPROTOTYPE.
bool is_bound(int file) {
  const sys::Fd probe = sys::own(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket");
  return sys::connect_unix(probe.get(), sys::proc_path(file)) == 0 || errno != ECONNREFUSED;
}

LiveSockets::LiveSockets(Authors& authors, const WatchedFolders& folders)
    : authors_(authors), folders_(folders) {
  authors.also_tell([this](const sandbox::monitor::Write& write) { take(write); });
}

LiveSockets::Identity LiveSockets::identity_at(const std::string& path) const {
  const sys::Fd file = folders_.open(path, O_PATH | O_NOFOLLOW);
  struct statx info {};
  if (!file || ::statx(file.get(), "", AT_EMPTY_PATH, STATX_ALL, &info) != 0 ||
      !S_ISSOCK(info.stx_mode))
    return {};
  const statx_timestamp born = (info.stx_mask & STATX_BTIME) != 0 ? info.stx_btime : info.stx_mtime;
  return {info.stx_ino, born.tv_sec * kNanosecondsInSecond + born.tv_nsec};
}

void LiveSockets::take(const sandbox::monitor::Write& write) {
  using Kind = sandbox::monitor::Write::Kind;
  if (write.kind == Kind::mknod) own_[write.path] = identity_at(write.path);
  if (write.kind == Kind::unlink) own_.erase(write.path);
  if (write.source.empty() || (write.kind != Kind::rename && write.kind != Kind::link)) return;
  // A socket may have been moved before it could be looked at.
  decltype(own_) moved;
  const auto move = [&](auto first, auto end) {
    for (auto one = first; one != end; ++one) {
      const std::string path = sys::rebase(one->first, write.source, write.path);
      moved[path] = one->second == Identity() ? identity_at(path) : one->second;
    }
    if (write.kind == Kind::rename) own_.erase(first, end);
  };
  move(own_.lower_bound(write.source), own_.upper_bound(write.source));
  // '0' is the character after '/'.
  move(own_.lower_bound(write.source + '/'), own_.lower_bound(write.source + '0'));
  for (const auto& [path, identity] : moved) own_[path] = identity;
}

LiveSockets::Verdict LiveSockets::judge(const std::string& path) {
  const Identity identity = identity_at(path);
  if (identity == Identity()) return Verdict::harmless;
  // If the command has made it, that has been announced by now.
  authors_.catch_up();
  const auto is_it = [&](const auto& own) { return own.second == identity; };
  if (std::ranges::any_of(own_, is_it)) return Verdict::harmless;
  const sys::Fd file = folders_.open(path, O_PATH | O_NOFOLLOW);
  if (!file || authors_.is_being_written(path) || identity_at(path) != identity)
    return Verdict::too_early;
  if (is_bound(file.get())) return Verdict::hosts;
  // bind(2) makes the file before the socket can be found through it.
  const bool is_new = std::abs(file_time_now() - identity.second) < kNanosecondsInSecond;
  return is_new ? Verdict::too_early : Verdict::harmless;
}

}  // namespace jail::secret_files
