#include "proxy/supervisor_link.h"

#include "net/bounds.h"

namespace jail::proxy {
namespace {

// A message for each connection that ends would wake the supervisor twice as often.
constexpr std::chrono::milliseconds kReleaseDelay{50};
constexpr size_t kMaxReleaseBatch = 256;

constexpr ipc::ChannelLimits kLinkLimits{.max_message_size = ipc::kMaxMessageSize,
                                         .max_backlog = size_t{256} << 20};

}  // namespace

void throw_problem(const protocol::Problem& problem) {
  if (!problem.status) throw sys::Error(problem.what, problem.fix, problem.code);
  throw net::Failure(static_cast<net::Failure::Kind>(*problem.status), problem.what, problem.fix,
                     problem.code);
}

SupervisorLink::SupervisorLink(sys::Loop& loop, sys::Fd socket,
                               std::function<void(protocol::ToProxy)> on_message)
    : on_message_(std::move(on_message)),
      channel_(
          loop, std::move(socket), std::bind_front(&SupervisorLink::receive, this),
          [&loop](const std::string& /*problem*/) { loop.stop(); }, kLinkLimits),
      release_timer_(loop) {}

sys::Task<protocol::Answer> SupervisorLink::call(protocol::Request request) {
  const auto waiting = std::make_shared<Call>();
  calls_[++last_call_] = waiting;
  channel_.send({last_call_, std::move(request)});
  co_await waiting->answered.wait();
  if (const auto* problem = std::get_if<protocol::Problem>(&waiting->answer))
    throw_problem(*problem);
  co_return std::move(waiting->answer);
}

sys::Task<bool> SupervisorLink::ask_user(protocol::AskUser question, net::Stream& client) {
  auto asking = ask<protocol::Approval>(std::move(question));
  // A client that is still sending cannot be watched without keeping all that it sends.
  while (client.input().size() < net::kMaxGreeting) {
    auto reading = client.fill();
    co_await sys::Either(asking, reading);
    if (asking.done()) break;
    const bool more = co_await reading;
    if (!more) throw sys::Error("the client left before the user had answered");
  }
  const protocol::Approval approval = co_await asking;
  co_return approval.given;
}

void SupervisorLink::tell(protocol::Request request) { channel_.send({0, std::move(request)}); }

void SupervisorLink::receive(protocol::ToProxy message) {
  auto* reply = std::get_if<protocol::Reply>(&message);
  if (reply == nullptr) return on_message_(std::move(message));
  const std::shared_ptr<Call> waiting = calls_.at(reply->call).lock();
  calls_.erase(reply->call);
  if (waiting) {
    waiting->answer = std::move(reply->answer);
    waiting->answered.set();
  } else if (const auto* opened = std::get_if<protocol::Opened>(&reply->answer)) {
    release(opened->connection);
  }
}

void SupervisorLink::release(protocol::ConnectionId connection) {
  if (released_.empty()) release_timer_.start(kReleaseDelay, [this] { send_released(); });
  released_.push_back(connection);
  if (released_.size() >= kMaxReleaseBatch) send_released();
}

void SupervisorLink::send_released() {
  if (!released_.empty()) tell(protocol::Release{std::exchange(released_, {})});
}

void SupervisorLink::report_overload() {
  if (channel_.backlog() == 0) tell(protocol::Overloaded{});
}

}  // namespace jail::proxy
