#include "sandbox/landlock_only/jail.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "host/state.h"
#include "sandbox/landlock_only/listener_owner.h"
#include "sandbox/landlock_only/reaper.h"
#include "sandbox/landlock_only/socket_emulator.h"
#include "sandbox/root_files.h"
#include "sys/files.h"
#include "sys/path.h"
#include "sys/process.h"

namespace jail::sandbox {
namespace {

using Kind = plan::Mount::Kind;

/// The supervisor has to read the command's memory to learn the address of each connect(2).
void require_access_to_memory() {
  const std::string scope = sys::read_file("/proc/sys/kernel/yama/ptrace_scope").value_or("");
  if (!scope.starts_with('3') && (!scope.starts_with('2') || ::geteuid() == 0)) return;
  throw sys::Error("--isolation landlock has to read the command's memory, which Yama forbids",
                   "set kernel.yama.ptrace_scope to 1");
}

/// Opens and locks a scratch folder. Empty if another run holds the lock.
sys::Fd claim_scratch(int all, const std::string& name) {
  sys::Fd folder = sys::try_open(all, name, O_RDONLY | O_DIRECTORY);
  return folder && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(folder) : sys::Fd();
}

void remove_scratch(int all, const std::string& name) try {
  sys::remove_tree(all, name);
} catch (const sys::Error&) {
  return;  // The next run tries again.
}

net::Address address_in(const TcpAddress& address) {
  return net::Address::from_bytes({address.bytes.data(), address.bytes.size()});
}

/// The command sees your machine's /etc/hosts, so it never asks jail's resolver for the names
/// there. Tell the egress which name each of those addresses stands for.
void follow_hosts_file(net::Egress& egress) {
  for (std::string line : sys::split(sys::read_file("/etc/hosts").value_or(""), '\n')) {
    std::ranges::replace(line, '\t', ' ');
    const sys::Strings words = sys::split(line.substr(0, line.find('#')), ' ');
    const auto address = words.empty() ? std::nullopt : net::Address::parse(words.front());
    for (size_t i = 1; address && i < words.size(); ++i) {
      if (const auto name = policy::Host::parse(words[i])) egress.add_fake_ip(*name, *address);
    }
  }
}

}  // namespace

void LandlockOnlyJail::prepare(const plan::Plan& plan) {
  spec_ = &plan.spec;
  root_ = sys::open_directory("/");
  require_access_to_memory();
  const plan::LaunchSpec& spec = plan.spec;
  all_ = host::open_state(plan.user, sys::parent_of(spec.scratch));
  const sys::Fd lock = host::lock_directory(all_.get());
  // Remove the scratch folders that crashed runs have left.
  for (const auto& entry : sys::list_directory(all_.get())) {
    if (claim_scratch(all_.get(), entry.name)) remove_scratch(all_.get(), entry.name);
  }
  const sys::Fd made = sys::make_directories_at(all_.get(), sys::name_of(spec.scratch), 0700);
  scratch_ = claim_scratch(all_.get(), sys::name_of(spec.scratch));
  for (const auto& mount : spec.mounts) {
    const bool is_folder = mount.kind != Kind::file && mount.kind != Kind::link;
    if (is_folder && sys::parent_of(mount.target) == spec.scratch)
      sys::make_directories_at(made.get(), sys::name_of(mount.target), 0700);
  }
}

LandlockOnlyJail::~LandlockOnlyJail() {
  end();
  if (all_) remove_scratch(all_.get(), sys::name_of(spec_->scratch));
}

/// The reaper is started by exec, because a fork would keep a copy of the secrets that the
/// supervisor has read by now.
void LandlockOnlyJail::start_reaper() {
  const auto [control, sockets] = open_channels();
  // Move both channels above their target descriptor numbers, so that neither dup2 overwrites the
  // other.
  const auto moved_up = [](const auto& channel) {
    return sys::own(::fcntl(channel.fd(), F_DUPFD_CLOEXEC, kReaperSockets + 1), "start the jail");
  };
  const sys::Fd first = moved_up(control);
  const sys::Fd second = moved_up(sockets);
  sys::Strings words = {"jail", kReaperSubcommand};
  const std::vector<char*> argv = sys::pointers_to(words);
  // The command inherits the caller's streams and ignored signals through the reaper. sys::spawn
  // would replace the first, and posix_spawn would add glibc's own signals to the second.
  reaper_ = sys::check(::fork(), "start the jail");
  if (reaper_ == 0) {
    if (::dup2(first.get(), kReaperControl) >= 0 && ::dup2(second.get(), kReaperSockets) >= 0)
      ::execv("/proc/self/exe", argv.data());
    ::_exit(1);
  }
}

void LandlockOnlyJail::build(const plan::LaunchSpec& spec) try {
  inherited_.check();
  start_reaper();
  control_.send(order::ForkInit{::getpid(), inherited_, spec});
  const auto first = control_.receive();
  if (const auto* born = first ? std::get_if<report::Born>(&*first) : nullptr) pid_ = born->pid;
  if (pid_ != 0) return;
  end();
  if (first && std::holds_alternative<sys::Error>(*first)) throw std::get<sys::Error>(*first);
  throw sys::Error("the jail's reaper has died");
} catch (const sys::Error& error) {
  throw with_advice(error);
}

sys::Fd LandlockOnlyJail::socket(int domain, int type, int protocol) {
  return sys::own(::socket(domain, type | SOCK_CLOEXEC, protocol), "make a socket");
}

bool LandlockOnlyJail::owns_listener(uint16_t port) const { return is_port_within(pid_, port); }

void LandlockOnlyJail::end() {
  if (reaper_ == 0) return;
  if (pid_ == 0) control_ = {};  // The reaper may still be waiting for the LaunchSpec.
  for (const int signal : {SIGTERM, SIGCONT}) ::kill(reaper_, signal);
  sys::wait_for(reaper_);
  reaper_ = pid_ = 0;
}

void LandlockOnlyJail::populate(int home) const {
  const plan::LaunchSpec& spec = *spec_;
  for (const auto& mount : spec.mounts) {
    if (mount.kind != Kind::file && mount.kind != Kind::link) continue;
    const bool in_home = sys::is_within(mount.target, spec.home);
    const std::string path = sys::relative_to(mount.target, in_home ? spec.home : spec.scratch);
    put_file_or_link(mount, in_home ? home : scratch_.get(), path);
  }
}

Decider LandlockOnlyJail::decider(sys::Loop& loop, net::Egress& egress) const {
  follow_hosts_file(egress);
  SocketEmulator::VirtualListeners virtual_listeners{
      .has =
          [&egress](const TcpAddress& to) {
            return egress.virtual_listeners().has(address_in(to), to.port);
          },
      .enter =
          [&](const TcpAddress& to, sys::Fd connection) {
            loop.post([&egress, to, held = std::make_shared<sys::Fd>(std::move(connection))] {
              egress.virtual_listeners().enter(address_in(to), to.port, std::move(*held));
            });
          },
      .refused =
          [&](const TcpAddress& to) {
            loop.post([&egress, to] { egress.note_refusal({address_in(to).host(), to.port}); });
          }};
  return std::bind_front(&SocketEmulator::decide,
                         std::make_shared<SocketEmulator>(*spec_, std::move(virtual_listeners)));
}

}  // namespace jail::sandbox
