#include "sandbox/landlock_only/listener_owner.h"

#include <fcntl.h>
#include <sys/epoll.h>

#include <algorithm>
#include <set>

#include "net/socket_table.h"
#include "sandbox/process_tree.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::sandbox {
namespace {

/// With this many sockets of one kind, the closed ones are forgotten first, and then the oldest.
constexpr size_t kMaxServers = 512;

/// By inode number.
std::map<uint64_t, TcpAddress> tcp_listeners() {
  std::map<uint64_t, TcpAddress> found;
  for (const net::TcpSocket& listener : net::tcp_listeners()) {
    const auto& [address, port] = listener.local;
    TcpAddress& bound = found[listener.inode] = TcpAddress::loopback(address.is_v4(), port);
    std::ranges::copy_backward(address.bytes(), bound.bytes.end());
  }
  return found;
}

std::string real_path_of(int file) { return sys::read_link(AT_FDCWD, sys::proc_path(file)); }

}  // namespace

bool is_port_within(pid_t top, uint16_t port) {
  std::set<std::string> others;
  for (const auto& [socket, bound] : tcp_listeners()) {
    if (bound.port == port) others.insert(sys::format("socket:[{}]", socket));
  }
  for (const Descendant& relative : descendants_of(top)) {
    const sys::Fd open = sys::try_open(AT_FDCWD, sys::format("/proc/{}/fd", relative.pid), O_PATH);
    if (!open) continue;
    for (const auto& entry : sys::list_directory(open.get()))
      others.erase(sys::read_link(open.get(), entry.name));
  }
  return others.empty();
}

ListenerOwner::ListenerOwner(const plan::LaunchSpec& spec)
    : spec_(spec), open_(sys::own(::epoll_create1(EPOLL_CLOEXEC), "make an epoll set")) {
  for (const auto& mount : spec.mounts) {
    if (mount.kind == plan::Mount::Kind::socket)
      granted_.push_back(sys::open_at(AT_FDCWD, mount.source, O_PATH));
  }
}

void ListenerOwner::add_tcp(uint64_t socket) {
  if (tcp_.size() >= kMaxServers) {
    const auto open = tcp_listeners();
    std::erase_if(tcp_, [&](uint64_t known) { return !open.contains(known); });
  }
  if (tcp_.size() >= kMaxServers) tcp_.pop_front();
  tcp_.push_back(socket);
}

std::set<uint64_t> ListenerOwner::open_abstract() const {
  const std::string info =
      sys::read_file(sys::format("/proc/self/fdinfo/{}", open_.get())).value_or("");
  std::set<uint64_t> found;
  for (size_t at = info.find(" ino:"); at != std::string::npos; at = info.find(" ino:", at + 1))
    found.insert(std::strtoull(&info[at + 5], nullptr, 16));
  return found;
}

void ListenerOwner::add_abstract(int socket, const std::string& name, int type) {
  if (abstract_.size() >= kMaxServers) {
    const auto open = open_abstract();
    std::erase_if(abstract_, [&](const auto& known) { return !open.contains(known.second); });
  }
  if (abstract_.size() >= kMaxServers) abstract_.erase(abstract_.begin());
  epoll_event none{};
  sys::check(::epoll_ctl(open_.get(), EPOLL_CTL_ADD, socket, &none), "watch a socket");
  abstract_[{name, type}] = sys::stat_of(socket).st_ino;
}

void ListenerOwner::add_file(sys::Fd file, int type) {
  // The command may have put another socket file at that path since it called bind. So accept the
  // file only if it refuses connections: a server outside the jail would be listening by now, and a
  // socket file that has lost its socket never gets another.
  const plan::Mount* around = plan::enclosing(spec_.mounts, real_path_of(file.get()));
  if (around == nullptr || !around->writable || !S_ISSOCK(sys::stat_of(file.get()).st_mode)) return;
  const sys::Fd trial(::socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const RawAddress address = RawAddress::of_file(file.get());
  if (::connect(trial.get(), address.get(), address.size) == 0 || errno != ECONNREFUSED) return;

  std::erase_if(files_,
                [](const sys::Fd& known) { return sys::stat_of(known.get()).st_nlink == 0; });
  if (files_.size() >= kMaxServers) files_.pop_front();
  files_.push_back(std::move(file));
}

ListenerOwner::Owner ListenerOwner::owner_of(const TcpAddress& address) const {
  Owner owner = Owner::nobody;
  for (const auto& [socket, bound] : tcp_listeners()) {
    const bool takes_all = bound.is_any() && (address.is_v4() || !bound.is_v4());
    if (bound != address && !(takes_all && bound.port == address.port)) continue;
    if (std::ranges::find(tcp_, socket) == tcp_.end()) return Owner::host;
    owner = Owner::command;
  }
  return owner;
}

bool ListenerOwner::has_abstract(const std::string& name, int type) const {
  const auto found = abstract_.find({name, type});
  return found != abstract_.end() && open_abstract().contains(found->second);
}

bool ListenerOwner::has_file(int file) const {
  const struct stat wanted = sys::stat_of(file);
  const auto is_it = [&](const sys::Fd& known) {
    const struct stat info = sys::stat_of(known.get());
    return info.st_dev == wanted.st_dev && info.st_ino == wanted.st_ino;
  };
  return sys::parent_of(real_path_of(file)) == spec_.run_folder ||
         std::ranges::any_of(files_, is_it) || std::ranges::any_of(granted_, is_it);
}

}  // namespace jail::sandbox
