#include "git/jailed_git.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <utility>

#include "host/exec.h"
#include "sys/process.h"

namespace jail::git {
namespace {

constexpr int kTimeoutMs = 20000;  // A FIFO in place of an object would hang git for ever.
constexpr size_t kMaxAnswerSize = size_t{64} << 20;

}  // namespace

JailedGit::JailedGit(const std::string& work_tree, Access access, const sys::Strings& arguments) {
  auto [ours, theirs] = sys::make_socket_pair(SOCK_STREAM);
  socket_ = std::move(ours);
  const host::User user = host::User::current();
  const host::HostPaths paths(user, host::find_project(user, work_tree), {});
  sys::Strings words = {"jail", kGitSubcommand, work_tree,
                        access == Access::write ? "write" : "read"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  // jail is started outside the work tree, so git starts at its top, and paths are relative to
  // that.
  pid_ = sys::spawn({.argv = std::move(words),
                     .streams = {theirs.get(), theirs.get(), -1},
                     .environment = sys::entries_of(host::clean_environment(paths))});
}

JailedGit::~JailedGit() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGKILL);
  sys::wait_for(pid_);
}

short JailedGit::await(short events) const {
  pollfd wanted{socket_.get(), events, 0};
  sys::retry([&] { return ::poll(&wanted, 1, kTimeoutMs); });
  return wanted.revents;
}

bool JailedGit::send(std::string_view text) {
  // git may answer each line before it reads on, so its output must not be left to back up.
  while (!text.empty()) {
    const short ready = await(POLLIN | POLLOUT);
    if ((ready & POLLOUT) == 0) {
      if (ready != 0 && read_more()) continue;
      break;
    }
    const ssize_t sent =
        ::send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0) break;
    text.remove_prefix(sent);
  }
  return text.empty();
}

bool JailedGit::read_more() {
  std::array<char, 65536> more;
  if (buffer_.size() > kMaxAnswerSize || await(POLLIN) == 0) {
    ::kill(pid_, SIGKILL);
    return false;
  }
  const ssize_t size = ::read(socket_.get(), more.data(), more.size());
  buffer_.append(more.data(), std::max<ssize_t>(size, 0));
  return size > 0;
}

std::optional<std::string> JailedGit::read(size_t count) {
  while (buffer_.size() < count) {
    if (!read_more()) return {};
  }
  std::string piece = buffer_.substr(0, count);
  buffer_.erase(0, count);
  return piece;
}

std::optional<std::string> JailedGit::read_line() {
  while (buffer_.find('\n') == std::string::npos) {
    if (!read_more()) return {};
  }
  return read(buffer_.find('\n') + 1);
}

std::optional<std::string> JailedGit::finish(std::string_view input) {
  send(input);
  ::shutdown(socket_.get(), SHUT_WR);
  while (read_more()) {
  }
  const int status = sys::wait_for(std::exchange(pid_, 0));
  return status == 0 ? std::optional(std::move(buffer_)) : std::nullopt;
}

}  // namespace jail::git
