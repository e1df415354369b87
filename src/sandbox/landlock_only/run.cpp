#include "sandbox/landlock_only/run.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "host/state.h"
#include "sandbox/landlock_only/socket_emulator.h"
#include "sandbox/root_files.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::sandbox {
namespace {

using Kind = plan::Mount::Kind;

/// Without it the supervisor could not read the address of any connection.
void require_access_to_memory() {
  const std::string scope = sys::read_file("/proc/sys/kernel/yama/ptrace_scope").value_or("");
  if (!scope.starts_with('3') && (!scope.starts_with('2') || ::geteuid() == 0)) return;
  throw sys::Error("--isolation landlock has to read the command's memory, which Yama forbids",
                   "set kernel.yama.ptrace_scope to 1");
}

/// Empty if another run holds it.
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

/// The command has the host's /etc/hosts, and asks jail's resolver for none of the names in it.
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

LandlockRun::LandlockRun(const plan::Plan& plan) : plan_(plan) {
  require_access_to_memory();
  const plan::LaunchSpec& spec = plan.spec;
  all_ = host::open_state(plan.user, sys::parent_of(spec.scratch));
  const sys::Fd lock = host::lock_directory(all_.get());
  // What a crash has left.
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

LandlockRun::~LandlockRun() { remove_scratch(all_.get(), sys::name_of(plan_.spec.scratch)); }

void LandlockRun::populate(int home) const {
  const plan::LaunchSpec& spec = plan_.spec;
  for (const auto& mount : spec.mounts) {
    if (mount.kind != Kind::file && mount.kind != Kind::link) continue;
    const bool in_home = sys::is_within(mount.target, spec.home);
    const std::string path = sys::relative_to(mount.target, in_home ? spec.home : spec.scratch);
    put_file_or_link(mount, in_home ? home : scratch_.get(), path);
  }
}

SeccompListener::Decider LandlockRun::decider(sys::Loop& loop, net::Egress& egress) const {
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
  return std::bind_front(&SocketEmulator::decide, std::make_shared<SocketEmulator>(
                                                      plan_.spec, std::move(virtual_listeners)));
}

}  // namespace jail::sandbox
