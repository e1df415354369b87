#include "sandbox/gvisor/guest.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <sys/ioctl.h>

#include <array>
#include <set>

#include "net/loopback.h"
#include "net/socket.h"
#include "policy/network.h"
#include "sandbox/gvisor/mirror.h"
#include "sandbox/gvisor/terminals.h"
#include "sandbox/process_tree.h"
#include "sandbox/pty.h"
#include "sandbox/usage.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/signals.h"

namespace jail::sandbox::gvisor {
namespace {

bool is_off_loopback(const Endpoint& endpoint) {
  return endpoint.path.empty() && !net::Address::from_bytes(endpoint.address).host().is_loopback();
}

class GuestRelay final : public Streams {
 public:
  explicit GuestRelay(Link link) : Streams(std::move(link), true) {}

  void run() {
    auto first = link_.await();
    if (!first) return;
    launch(std::get<frame::Launch>(*first));
    // The bridge ends the sandbox, once it has all of the output.
    while (link_.is_open()) {
      std::vector<pollfd> events = {{name_server_.get(), POLLIN, 0}};
      if (streams_.size() < kMaxStreams) mirror_.add_events(events);
      step(events, -1);
      if (events[0].revents != 0) read_query();
      mirror_.accept(events, std::bind_front(&GuestRelay::on_client, this));
    }
  }

 private:
  void launch(const frame::Launch& wanted) {
    const net::SocketAddress local(net::Address::loopback4(), policy::kResolverPort);
    sys::check(::bind(name_server_.get(), local.get(), local.size()), "open the jail's resolver");
    auto [ours, inits] = ControlChannel::pair();
    add(kControlStream, StreamKind::packets, ours.release());
    Pty pty = wanted.inherited.has_terminal() ? open_pty() : Pty();
    if (pty.master) {
      set_nonblocking(pty.master.get());
      add(kTerminalStream, StreamKind::terminal, std::move(pty.master), kControlStream);
    }
    init_ = fork_guest_init(wanted, inits, std::move(pty.terminal),
                            receive(wanted.streams, kControlStream));
  }

  void on_client(const Endpoint& endpoint, sys::Fd client) {
    // A program that asks jail for something may have just begun to listen for the answer.
    if (!endpoint.path.empty()) send_status(false);
    const StreamKind kind = endpoint.has_packets ? StreamKind::packets : StreamKind::socket;
    Stream& stream = add(next_id(), kind, std::move(client));
    stream.is_off_loopback = is_off_loopback(endpoint);
    link_.send(frame::Connect{stream.id, endpoint});
  }

  void read_query() {
    std::array<char, 4096> bytes{};
    sockaddr_in client{};
    socklen_t size = sizeof client;
    const ssize_t count = ::recvfrom(name_server_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT,
                                     reinterpret_cast<sockaddr*>(&client), &size);
    if (count <= 0 || link_.unsent() > size_t{kWindow} * 16) return;
    link_.send(frame::Datagram{{reinterpret_cast<char*>(&client), sizeof client},
                               {bytes.data(), static_cast<size_t>(count)}});
  }

  void on_frame(Frame any) override {
    const auto handlers = ipc::Overloaded{
        [this](const frame::Connect& wanted) {
          sys::Fd socket = begin_connecting(wanted.target);
          if (!socket) return link_.send(frame::Reset{wanted.id});
          add(wanted.id, StreamKind::socket, std::move(socket)).is_connecting = true;
        },
        [this](const frame::Datagram& answer) {
          ::sendto(name_server_.get(), answer.bytes.data(), answer.bytes.size(), MSG_DONTWAIT,
                   reinterpret_cast<const sockaddr*>(answer.client.data()), sizeof(sockaddr_in));
        },
        [this](const frame::TerminalModes& modes) {
          if (const Stream* terminal = find(modes.id)) apply_outer_modes(*terminal, modes);
        },
        [this](const frame::TerminalSize& wanted) {
          const Stream* terminal = find(wanted.id);
          if (terminal == nullptr) return;
          ::ioctl(terminal->fd.get(), TIOCSWINSZ, wanted.size.data());
          signal_job(*terminal, SIGWINCH);
        },
        [this](const frame::Listeners& wanted) { listen_at(wanted.endpoints); },
        [this](const frame::AskStatus& /*question*/) { send_status(true); },
        [this](const frame::Terminate& /*order*/) {
          for (const int signal : {SIGTERM, SIGCONT}) {
            for (const Descendant& process : descendants_of(init_)) ::kill(process.pid, signal);
          }
        },
        [this](const frame::Quiesce& /*order*/) { await_checkpoint(); },
        [](const auto& /*other*/) { ipc::throw_malformed("it comes out of turn"); }};
    std::visit(handlers, any);
  }

  void before_sending(Stream& stream) override {
    if (stream.kind == StreamKind::terminal) send_inner_modes(stream, link_);
  }

  void on_gone(const Stream& stream) override {
    if (stream.kind == StreamKind::terminal && stream.got_shutdown) signal_job(stream, SIGHUP);
  }

  /// gVisor's terminals send no signal for a new size or a hang-up, so the session's leader does.
  void signal_job(const Stream& terminal, int number) {
    Stream* leader = find(terminal.parent);
    if (leader == nullptr) return;
    leader->pending.push_back(
        {.message = {ipc::encode(Order(order::Signal{number, true})).bytes}, .is_own = true});
  }

  void listen_at(const std::vector<Endpoint>& endpoints) {
    for (const Endpoint& endpoint : endpoints) {
      if (!is_off_loopback(endpoint) || !addresses_.insert(endpoint.address).second) continue;
      const auto address = net::Address::from_bytes(endpoint.address);
      try {
        loopback_.add(address, address.is_v4() ? 32 : 128);
      } catch (const sys::Error&) {
        continue;  // It has that address already, or the proxy has to do for it.
      }
    }
    mirror_.follow(endpoints);
    listeners_ = endpoints;
  }

  /// A restored sandbox has only the loopback addresses, and cannot restore a socket on another. So
  /// connections that go round the proxy's port are reset.
  void leave_other_addresses() {
    std::vector<Endpoint> kept = listeners_;
    std::erase_if(kept, is_off_loopback);
    mirror_.follow(kept);
    std::erase_if(streams_, [this](const auto& entry) {
      if (!entry.second.is_off_loopback) return false;
      abort_on_close(entry.second.fd.get());
      link_.send(frame::Reset{entry.first});
      return true;
    });
    addresses_.clear();
  }

  void send_status(bool is_answer) {
    for (auto& [id, stream] : streams_) before_sending(stream);
    uint64_t mark = 0;
    for (const Descendant& process : descendants_of(init_)) {
      const sys::Fd counts(
          ::open(sys::format("/proc/{}/io", process.pid).c_str(), O_RDONLY | O_CLOEXEC));
      std::array<char, 256> text{};
      if (counts && ::read(counts.get(), text.data(), text.size() - 1) > 0)
        mark += number_after(text.data(), "wchar:");
    }
    link_.send(frame::Status{mirror_.others(), mark, is_answer});
  }

  void await_checkpoint() {
    leave_other_addresses();
    link_.send(frame::Quiet{});
    const auto wake = link_.await();
    if (!wake || !std::get<frame::Wake>(*wake).is_copy) return listen_at(listeners_);
    // The other ends of the connections, and of `jail enter`, stayed with the original.
    for (auto& [id, stream] : streams_) {
      const bool goes_on = id == kControlStream || id == kTerminalStream;
      stream.got_reset = stream.got_shutdown = !goes_on;
      stream.credit = kWindow;
      stream.delivered = 0;
      stream.known_modes.clear();
      if (!goes_on) stream.pending.clear();
      for (auto& chunk : stream.pending) chunk.is_own = true;
    }
  }

  pid_t init_ = 0;
  Mirror mirror_;
  sys::Fd name_server_ = net::host_socket(AF_INET, SOCK_DGRAM, 0);
  net::Loopback loopback_{net::host_socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE)};
  std::vector<Endpoint> listeners_;
  std::set<std::string> addresses_;
};

}  // namespace

int run_guest() {
  const sigset_t broken_pipe = sys::signal_set({SIGPIPE});
  ::sigprocmask(SIG_BLOCK, &broken_pipe, nullptr);
  GuestRelay(Link(sys::Fd(STDIN_FILENO), sys::Fd(STDOUT_FILENO), ipc::kMaxMessageSize)).run();
  return 0;
}

}  // namespace jail::sandbox::gvisor
