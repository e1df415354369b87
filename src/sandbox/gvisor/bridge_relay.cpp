// The bridge's loop, once the sandbox runs; bridge.h declares it.
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "policy/network.h"
#include "sandbox/gvisor/batch_start.h"
#include "sandbox/gvisor/bridge.h"
#include "sandbox/gvisor/mirror.h"
#include "sandbox/gvisor/resolver.h"
#include "sandbox/gvisor/terminals.h"
#include "sandbox/init.h"
#include "sandbox/process_tree.h"
#include "sys/files.h"
#include "sys/signals.h"

namespace jail::sandbox::gvisor {
namespace {

using namespace std::chrono_literals;
using BridgeClock = std::chrono::steady_clock;

constexpr auto kTick = 100ms;
constexpr auto kStatusEvery = 300ms;
/// How long the guest may take over what it does at once, unless it is hostile.
constexpr auto kGuestTimeout = 5s;
constexpr size_t kMaxServers = 1024;

class BridgeRelay final : public Streams {
 public:
  BridgeRelay(BridgeParts parts, Link link)
      : Streams(std::move(link), false), parts_(std::move(parts)) {
    auto [ours, relayed] = ControlChannel::pair();
    guest_init_ = ControlChannel(ours.release(), ipc::kMaxInlineSize);
    add(kControlStream, StreamKind::packets, relayed.release());
    if (parts_.terminal) {
      set_nonblocking(parts_.terminal.get());
      Stream& terminal =
          add(kTerminalStream, StreamKind::terminal, std::move(parts_.terminal), kControlStream);
      // A copy keeps the modes that its programs have set.
      if (parts_.is_copy) show_inner_modes(terminal, {});
    }
    const bool has_input = parts_.launch.inherited.streams[0] == Inheritance::Stream::same;
    const int input = has_input ? parts_.streams.front().get() : -1;
    parts_.launch.streams = pass(std::move(parts_.streams), input, kControlStream);
    if (has_input) {
      input_ = parts_.launch.streams.front().id;
      find(input_)->credit = 0;
    }
    parts_.is_copy ? link_.send(frame::Wake{true}) : link_.send(parts_.launch);
    link_.flush();
    send_listeners();
  }

  void run() {
    while (!is_done_) {
      const bool takes_orders = !save_ && has_room_for_order();
      std::vector<pollfd> events = {{takes_orders ? parts_.control.fd() : -1, POLLIN, 0},
                                    {save_ || wanted_socket_ ? -1 : parts_.sockets.fd(), POLLIN, 0},
                                    {save_ ? -1 : parts_.orders.fd(), POLLIN, 0},
                                    {signals_.fd(), POLLIN, 0}};
      resolver_.add_events(events);
      if (streams_.size() < kMaxStreams) mirror_.add_events(events);
      step(events, static_cast<int>(tick_time().count()));
      pass_reports();
      if (events[0].revents != 0) pass_order();
      if (events[1].revents != 0) take_socket_request();
      if (events[2].revents != 0) take_bridge_order();
      if (events[3].revents != 0) take_signal();
      for (const auto& answer : resolver_.answers(events)) {
        if (has_new_sockets_) send_listeners();  // The answer's address has one.
        link_.send(answer);
      }
      mirror_.accept(events, [this](const Endpoint& server, sys::Fd client) {
        link_.send(
            frame::Connect{add(next_id(), StreamKind::socket, std::move(client)).id, server});
      });
      if (BridgeClock::now() >= next_tick_) tick();
    }
  }

 private:
  std::chrono::milliseconds tick_time() const { return may_be_batch_ ? kBatchTime / 5 : kTick; }

  bool has_room_for_order() const {
    pollfd room{guest_init_.fd(), POLLOUT, 0};
    return ::poll(&room, 1, 0) > 0;
  }

  void end_as_killed() {
    if (!std::exchange(is_done_, true)) parts_.control.send(report::Exited{W_EXITCODE(0, SIGKILL)});
  }

  void pass_reports() {
    while (!is_done_ && guest_init_.has_input()) {
      const auto message = guest_init_.receive();
      if (!message) ::_exit(1);
      if (std::holds_alternative<report::Frozen>(*message) && std::exchange(is_thawing_, false))
        continue;
      is_done_ = std::holds_alternative<report::Exited>(*message);
      parts_.control.send(*message);
    }
    if (!is_done_ && !link_.is_open())
      throw sys::Error("gVisor has ended, and the command with it: " + parts_.runsc.messages());
  }

  void pass_order() {
    auto message = parts_.control.receive();
    if (!message) ::_exit(1);
    if (const auto* stop = std::get_if<order::Stop>(&*message))
      deadline_ = std::min(deadline_, BridgeClock::now() + stop->grace + kGuestTimeout);
    if (const auto* start = std::get_if<order::Start>(&*message)) open_input(*start);
    if (parts_.is_copy && std::holds_alternative<order::Start>(*message)) {
      message = order::Freeze{false};
      is_thawing_ = true;
    }
    if (has_new_sockets_) send_listeners();
    guest_init_.send(*message);
  }

  /// jail's standard input is not read if the command gets another, since a helper then reads it.
  void open_input(const order::Start& start) {
    Stream* input = find(input_);
    if (input == nullptr) return;
    input->credit = kWindow;
    input->input_ended = std::ranges::any_of(
        start.descriptors, [](const auto& given) { return given.first == STDIN_FILENO; });
  }

  /// The supervisor may want the socket to connect to a server, so the mirror catches up first.
  void take_socket_request() {
    wanted_socket_ = parts_.sockets.receive();
    if (!wanted_socket_) ::_exit(1);
    socket_due_ = BridgeClock::now() + kStatusEvery;
    ask_status();
  }

  void answer_socket_request() {
    if (!wanted_socket_) return;
    send_socket(parts_.sockets, *std::exchange(wanted_socket_, {}));
    has_new_sockets_ = true;
    last_socket_ = BridgeClock::now();
  }

  void take_bridge_order() {
    auto wanted = parts_.orders.receive();
    if (!wanted) ::_exit(1);
    auto* save = std::get_if<bridge_order::Save>(&*wanted);
    if (save == nullptr) return;
    // Both pipes have to be empty, since a copy gets new ones.
    save_.emplace(std::move(save->answer));
    save_due_ = BridgeClock::now() + kGuestTimeout * 4;
    link_.send(frame::Quiesce{});
    link_.hold();
  }

  void finish_saving(bool is_quiet) {
    if (!save_) return;
    try {
      if (!is_quiet) throw sys::Error("the session does not answer");
      save_->send(parts_.runsc.checkpoint());
    } catch (const sys::Error& error) {
      save_->send(to_failure(error));
    }
    save_.reset();
    link_.release(frame::Wake{false});
  }

  /// Only the limit monitor and the supervisor can signal this process, and to them it stands for
  /// all of the command's.
  void take_signal() {
    while (const auto signal = signals_.next()) {
      if (signal->ssi_signo == SIGUSR1) end_as_killed();
      if (signal->ssi_signo == SIGTERM) link_.send(frame::Terminate{});
    }
    reap_children();
  }

  void tick() {
    const auto now = BridgeClock::now();
    if (may_be_batch_ && now >= batch_end_) may_be_batch_ = end_batch();
    next_tick_ = now + tick_time();
    if (now >= deadline_) end_as_killed();
    if (now >= save_due_) finish_saving(false);
    if (now >= socket_due_) answer_socket_request();
    for (auto& [id, stream] : streams_) {
      if (stream.kind == StreamKind::terminal) send_outer_settings(stream, link_);
    }
    // The supervisor listens a moment after it has had a socket.
    if (has_new_sockets_) send_listeners();
    has_new_sockets_ = has_new_sockets_ && now < last_socket_ + 1s;
    if (now >= last_question_ + kStatusEvery && questions_ == 0) ask_status();
  }

  void ask_status() {
    last_question_ = BridgeClock::now();
    ++questions_;
    link_.send(frame::AskStatus{});
  }

  void send_listeners() {
    frame::Listeners listeners{mirror_.others()};
    for (const auto& [endpoint, socket] : parts_.unix_sockets)
      listeners.endpoints.push_back(endpoint);
    link_.send(listeners);
  }

  void connect(const frame::Connect& wanted) {
    Endpoint target = wanted.target;
    const auto known = parts_.unix_sockets.find(target);
    if (known != parts_.unix_sockets.end()) target.path = sys::proc_path(known->second.get());
    const bool may = streams_.size() < kMaxStreams &&
                     (target.path.empty() || known != parts_.unix_sockets.end());
    sys::Fd socket = may ? begin_connecting(target) : sys::Fd();
    if (!socket) return link_.send(frame::Reset{wanted.id});
    const bool has_packets = !target.path.empty() && target.has_packets;
    Stream& stream =
        add(wanted.id, has_packets ? StreamKind::packets : StreamKind::socket, std::move(socket));
    stream.is_connecting = true;
    stream.is_resolver = target.port == policy::kResolverPort;
  }

  void take_status(frame::Status status) {
    std::erase_if(status.servers, [](const Endpoint& server) { return !server.path.empty(); });
    status.servers.resize(std::min(status.servers.size(), kMaxServers));
    mirror_.follow(status.servers);
    if (std::exchange(write_mark_, status.write_mark) != status.write_mark)
      ::futimens(parts_.activity.get(), nullptr);
    if (status.is_answer && questions_ > 0 && --questions_ == 0) answer_socket_request();
  }

  void on_frame(Frame any) override {
    const auto handlers = ipc::Overloaded{
        [this](const frame::Connect& wanted) { connect(wanted); },
        [this](const frame::Datagram& query) { resolver_.ask(query); },
        [this](const frame::Status& status) { take_status(status); },
        [this](const frame::TerminalModes& modes) {
          Stream* terminal = find(modes.id);
          if (terminal == nullptr || terminal->kind != StreamKind::terminal) return;
          // New modes from outside come first.
          if (!send_outer_settings(*terminal, link_)) show_inner_modes(*terminal, modes);
        },
        [this](const frame::Quiet& /*answer*/) { finish_saving(true); },
        [](const auto& /*other*/) { ipc::throw_malformed("it comes out of turn"); }};
    std::visit(handlers, any);
  }

  void before_sending(Stream& stream) override {
    if (stream.is_resolver && has_new_sockets_) send_listeners();
    if (stream.kind == StreamKind::terminal) send_outer_settings(stream, link_);
    if (stream.kind != StreamKind::packets) return;
    for (auto& [id, child] : streams_) {
      if (child.kind == StreamKind::terminal && child.parent == stream.id)
        send_outer_settings(child, link_);
    }
  }

  BridgeParts parts_;
  ControlChannel guest_init_;
  sys::SignalReader signals_{sys::signal_set({SIGCHLD, SIGTERM, SIGUSR1})};
  Mirror mirror_;
  ResolverClients resolver_;

  StreamId input_ = 0;
  std::optional<SocketKind> wanted_socket_;
  std::optional<SaveChannel> save_;
  bool has_new_sockets_ = false;
  size_t questions_ = 0;  ///< How many frame::AskStatus have no answer yet.
  uint64_t write_mark_ = 0;
  bool is_thawing_ = false;
  bool is_done_ = false;
  bool may_be_batch_ = true;
  BridgeClock::time_point batch_end_ = BridgeClock::now() + kBatchTime;
  BridgeClock::time_point next_tick_;
  BridgeClock::time_point last_question_ = BridgeClock::now();
  BridgeClock::time_point last_socket_;
  BridgeClock::time_point socket_due_;
  BridgeClock::time_point save_due_;
  BridgeClock::time_point deadline_ = BridgeClock::time_point::max();
};

}  // namespace

void relay_for_supervisor(BridgeParts parts, Link link) {
  BridgeRelay(std::move(parts), std::move(link)).run();
}

}  // namespace jail::sandbox::gvisor
