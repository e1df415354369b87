// The bridge's start.
#include "sandbox/gvisor/bridge.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <array>

#include "sandbox/enter.h"
#include "sandbox/gvisor/bundle.h"
#include "sandbox/identity.h"
#include "sandbox/init.h"
#include "sandbox/job.h"
#include "sandbox/usage.h"
#include "sys/files.h"
#include "sys/path.h"
#include "sys/unix_socket.h"

namespace jail::sandbox::gvisor {
namespace {

/// Notes what the command inherits from jail's caller, before the bridge changes it for itself.
frame::Launch launch_of(const plan::LaunchSpec& spec, const Inheritance& inherited) {
  frame::Launch launch{.spec = spec,
                       .inherited = inherited,
                       .ignored_signals = ignored_signals(),
                       .umask = ::umask(022)};
  for (int resource = 0; resource < RLIM_NLIMITS; ++resource) {
    rlimit limit{};
    ::getrlimit(resource, &limit);
    launch.limits.emplace_back(limit.rlim_cur, limit.rlim_max);
  }
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  return launch;
}

/// Serves the supervisor until it has an order for the guest's init. By then it has set the limits,
/// which the sandbox inherits. Sets `link` if it was told to boot earlier. Returns the image to
/// restore, if there is one.
sys::Fd await_first_order(BridgeParts& parts, std::optional<Link>& link) {
  sys::Fd image;
  for (;;) {
    std::array<pollfd, 3> events = {{{parts.orders.fd(), POLLIN, 0},
                                     {parts.sockets.fd(), POLLIN, 0},
                                     {parts.control.fd(), POLLIN, 0}}};
    sys::check(sys::retry([&] { return ::poll(events.data(), events.size(), -1); }), "wait");
    if (parts.orders.has_input()) {
      auto wanted = parts.orders.receive();
      if (!wanted) ::_exit(1);
      if (std::holds_alternative<bridge_order::Boot>(*wanted)) link = parts.runsc.boot(false);
      if (auto* restore = std::get_if<bridge_order::Restore>(&*wanted))
        image = std::move(restore->image);
      if (const auto* limit = std::get_if<bridge_order::LimitProcesses>(&*wanted))
        parts.launch.max_processes = limit->count;
    } else if (events[1].revents != 0) {
      const auto kind = parts.sockets.receive();
      if (!kind) ::_exit(1);
      send_socket(parts.sockets, *kind);
    } else {
      return image;
    }
  }
}

/// The kernel checks the type of the listener before it finds that the socket is connected already,
/// so this makes no connection.
bool is_for_packets(const std::string& path) {
  const auto connected = sys::make_socket_pair(SOCK_SEQPACKET);
  set_nonblocking(connected.first.get());
  return sys::connect_unix(connected.first.get(), path) != 0 &&
         (errno == EISCONN || errno == EAGAIN);
}

/// gVisor can reach no socket of the host's. These leave the run folder, and the guest relay
/// listens under their names.
std::map<Endpoint, sys::Fd> take_unix_sockets() {
  std::map<Endpoint, sys::Fd> sockets;
  for (const char* folder : {plan::kRunFolder, kGrantedSockets}) {
    for (const auto& entry : sys::list_directory(AT_FDCWD, folder)) {
      const std::string path = sys::join_path(folder, entry.name);
      sys::Fd socket = sys::open_at(AT_FDCWD, path, O_PATH | O_NOFOLLOW);
      if (!S_ISSOCK(sys::stat_of(socket.get()).st_mode)) continue;
      const bool has_packets = is_for_packets(path);
      ::unlink(path.c_str());  // A granted one is a mount point, and stays.
      sockets[{.path = sys::join_path(plan::kRunFolder, entry.name), .has_packets = has_packets}] =
          std::move(socket);
    }
  }
  return sockets;
}

void confine_bridge(const BridgeParts& parts) {
  Landlock landlock;
  const auto allow = [&](const std::string& path, Landlock::Use use) {
    landlock.allow(sys::open_at(AT_FDCWD, path, O_PATH).get(), use);
  };
  allow("/proc", Landlock::Use::read);
  allow("/dev", Landlock::Use::device);
  for (const auto& [endpoint, socket] : parts.unix_sockets)
    landlock.allow(socket.get(), Landlock::Use::connect);
  // For `runsc checkpoint`.
  allow(kRunsc, Landlock::Use::read);
  allow(kBundle, Landlock::Use::write);
  allow(kBundle, Landlock::Use::connect);
  forbid_new_privileges();
  landlock.enforce();
  drop_privileges();
  install_filter(default_filter());
}

}  // namespace

void run_bridge(const plan::LaunchSpec& spec, const Inheritance& inherited,
                const InitChannel& control, const SocketChannel::Peer& sockets) {
  const BridgeChannel::Peer orders(await_order<order::Enter>(control).caller);
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  frame::Launch launch = launch_of(spec, inherited);
  const Runsc runsc(spec);
  BridgeParts parts{control, sockets, orders, runsc, std::move(launch)};
  parts.activity = sys::open_at(AT_FDCWD, Usage::kActivityFile, O_WRONLY | O_CREAT, 0644);
  parts.terminal = open_terminal(inherited, control);
  for (int fd = 0; fd < 3; ++fd) {
    if (inherited.streams.at(fd) == Inheritance::Stream::same)
      parts.streams.push_back(ipc::duplicate(fd));
    replace_with_null(fd);
  }
  control.send(report::Ready{});

  std::optional<Link> link;
  sys::Fd image = await_first_order(parts, link);
  parts.is_copy = static_cast<bool>(image);
  parts.unix_sockets = take_unix_sockets();
  if (!link) link = runsc.boot(parts.is_copy);
  runsc.pin_masks();
  if (image) runsc.restore(image.get());
  image.reset();
  confine_bridge(parts);
  relay_for_supervisor(std::move(parts), std::move(*link));
  ::_exit(0);
}

}  // namespace jail::sandbox::gvisor
