// Starts the proxy process when it is first needed, and again after it has died. This runs in the
// supervisor, which never waits for the proxy and does not trust it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <list>

#include "ipc/async_channel.h"
#include "net/proxy_protocol.h"
#include "sys/task.h"
#include "sys/text.h"

namespace jail::net {

class ProxyProcess {
 public:
  struct Handlers {
    std::function<protocol::Settings()> settings;
    std::function<void(protocol::FromProxy)> on_message;
    /// The proxy is gone, and its connections with it.
    sys::Callback on_end;
  };
  using Notifier = std::function<void(const std::string& text, const sys::Strings& details)>;

  ProxyProcess(sys::Loop& loop, Handlers handlers) : loop_(loop), handlers_(std::move(handlers)) {}
  ProxyProcess(const ProxyProcess&) = delete;
  ProxyProcess& operator=(const ProxyProcess&) = delete;
  ~ProxyProcess();

  /// How the user is told that the proxy has ended.
  void notify_with(Notifier notifier) { notifier_ = std::move(notifier); }

  /// The proxy serves the clients of this listening or datagram socket itself, which saves a
  /// message for each. While there is no proxy, a client starts one.
  void share(protocol::Role role, sys::Fd socket);

  /// Starts the proxy unless it runs, after a wait if the last start was recent. Throws sys::Error.
  sys::Task<> ensure_running();
  bool is_running() const { return channel_.has_value(); }
  /// Does nothing if no proxy runs.
  void send(protocol::ToProxy message);
  /// Handles the messages that have arrived, without waiting for the loop to turn.
  void catch_up();

  /// The proxy has said that it is confined and serving.
  void mark_ready() { ready_ = true; }
  /// Kills the proxy, and tells the user. Without a `problem`, its wait status is the reason.
  void end(const std::string& problem);

 private:
  struct SharedSocket {
    protocol::Role role;
    sys::Fd socket;
    std::optional<sys::Watch> watch;  // Only while there is no proxy.
  };

  void start();
  void hand_over(SharedSocket& shared);
  void watch(SharedSocket& shared);
  int kill_and_wait();

  sys::Loop& loop_;
  Handlers handlers_;
  Notifier notifier_;
  std::list<SharedSocket> shared_;
  pid_t pid_ = 0;
  std::optional<ipc::AsyncChannel<protocol::ToProxy, protocol::FromProxy>> channel_;
  bool ready_ = false;
  size_t ends_ = 0;
  std::chrono::steady_clock::time_point next_start_;
  sys::TaskGroup starters_;
};

}  // namespace jail::net
