#include "net/proxy_process.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "net/egress.h"
#include "sys/format.h"
#include "sys/process.h"

namespace jail::net {
namespace {

/// A command that can crash the proxy must not get to try again at full speed.
constexpr std::chrono::seconds kStartInterval{1};
constexpr size_t kMaxEndNotices = 5;
/// More than a socket's buffer holds, so a proxy that keeps sending cannot hold up the caller.
constexpr size_t kMaxCatchUp = 4096;

std::string describe_end(int status) {
  if (!WIFSIGNALED(status)) return sys::format("it exited with status {}", WEXITSTATUS(status));
  const char* name = ::sigabbrev_np(WTERMSIG(status));
  return name != nullptr ? sys::format("it was killed by SIG{}", name)
                         : sys::format("it was killed by signal {}", WTERMSIG(status));
}

/// Fails the clients that wait for a proxy which could not start.
void drop_waiting(protocol::Role role, int socket) {
  for (int count = 0; count < SOMAXCONN; ++count) {
    const bool found =
        role == protocol::Role::dns_datagrams
            ? ::recv(socket, nullptr, 0, MSG_DONTWAIT) >= 0
            : static_cast<bool>(sys::Fd(::accept4(socket, nullptr, nullptr, SOCK_CLOEXEC)));
    if (!found) return;
  }
}

}  // namespace

ProxyProcess::~ProxyProcess() { kill_and_wait(); }

void ProxyProcess::share(protocol::Role role, sys::Fd socket) {
  SharedSocket& shared = shared_.emplace_back();
  shared.role = role;
  shared.socket = std::move(socket);
  channel_ ? hand_over(shared) : watch(shared);
}

void ProxyProcess::watch(SharedSocket& shared) {
  shared.watch.emplace(loop_, shared.socket.get());  // This also makes it non-blocking.
  shared.watch->when_readable([this] { starters_.spawn(ensure_running()); });
}

void ProxyProcess::hand_over(SharedSocket& shared) {
  shared.watch.reset();
  send(protocol::Listen{shared.role, ipc::duplicate(shared.socket.get())});
}

sys::Task<> ProxyProcess::ensure_running() {
  if (channel_) co_return;
  using Clock = std::chrono::steady_clock;
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(next_start_ - Clock::now());
  if (wait.count() > 0) co_await sys::sleep(loop_, wait);
  if (!channel_ && Clock::now() >= next_start_) {
    next_start_ = Clock::now() + kStartInterval;
    try {
      start();
    } catch (const sys::Error& error) {
      end(error.what());
    }
  }
  if (!channel_) throw sys::Error("the proxy is not running");
}

void ProxyProcess::start() {
  auto [ours, theirs] = sys::make_socket_pair(SOCK_SEQPACKET);
  // This is the running binary even if the file has been replaced. It gets no environment.
  pid_ = sys::spawn({.argv = {"jail", kProxySubcommand}, .streams = {theirs.get(), -1, -1}});
  channel_.emplace(loop_, std::move(ours), handlers_.on_message,
                   [this](const std::string& problem) { end(problem); });
  send(handlers_.settings());
  for (SharedSocket& shared : shared_) hand_over(shared);
}

void ProxyProcess::send(protocol::ToProxy message) {
  if (channel_) channel_->send(std::move(message));
}

void ProxyProcess::catch_up() {
  if (channel_) channel_->receive_waiting(kMaxCatchUp);
}

int ProxyProcess::kill_and_wait() {
  if (pid_ == 0) return 0;
  ::kill(pid_, SIGKILL);
  return sys::wait_for(std::exchange(pid_, 0));
}

void ProxyProcess::end(const std::string& problem) {
  const int status = kill_and_wait();
  channel_.reset();
  handlers_.on_end();
  const bool was_ready = std::exchange(ready_, false);
  for (SharedSocket& shared : shared_) {
    watch(shared);
    if (!was_ready) drop_waiting(shared.role, shared.socket.get());
  }
  if (!notifier_ || ++ends_ > kMaxEndNotices) return;
  sys::Strings details = {"its connections were closed; the next connection starts a new proxy"};
  if (ends_ == kMaxEndNotices) details.emplace_back("this will not be reported again");
  notifier_(sys::format("the network proxy {}: {}", was_ready ? "ended" : "could not start",
                        problem.empty() ? describe_end(status) : problem),
            details);
}

}  // namespace jail::net
