// The proxy process's end of its channel to the supervisor, whose messages it trusts.
#pragma once

#include <map>
#include <memory>

#include "ipc/async_channel.h"
#include "net/proxy_protocol.h"
#include "net/stream.h"
#include "sys/task.h"

namespace jail::proxy {

namespace protocol = net::protocol;

/// Throws what the supervisor threw: a net::Failure, or else a sys::Error.
[[noreturn]] void throw_problem(const protocol::Problem& problem);

class SupervisorLink {
 public:
  /// `on_message` gets every message but the replies. The loop stops when the channel closes.
  SupervisorLink(sys::Loop& loop, sys::Fd socket,
                 std::function<void(protocol::ToProxy)> on_message);

  /// Sends a request and waits for its answer. Throws if that is a Problem.
  template <class Expected>
  sys::Task<Expected> ask(protocol::Request request) {
    protocol::Answer answer = co_await call(std::move(request));
    co_return std::get<Expected>(std::move(answer));
  }
  /// Asks the user, on behalf of `client`. False unless the answer is yes. Throws sys::Error if the
  /// client hangs up first, and the release of its connection then withdraws the question.
  sys::Task<bool> ask_user(protocol::AskUser question, net::Stream& client);
  /// Sends a request that needs no answer.
  void tell(protocol::Request request);

  /// Tells the supervisor, soon, that a connection has ended.
  void release(protocol::ConnectionId connection);
  /// Tells the supervisor that a client was dropped, unless earlier messages are still unsent.
  void report_overload();

 private:
  struct Call {
    sys::Event answered;
    protocol::Answer answer;
  };

  sys::Task<protocol::Answer> call(protocol::Request request);
  void receive(protocol::ToProxy message);
  void send_released();

  std::function<void(protocol::ToProxy)> on_message_;
  ipc::AsyncChannel<protocol::FromProxy, protocol::ToProxy> channel_;
  std::map<uint64_t, std::weak_ptr<Call>> calls_;  // One that was cancelled has expired.
  uint64_t last_call_ = 0;
  std::vector<protocol::ConnectionId> released_;
  sys::Timer release_timer_;
};

}  // namespace jail::proxy
