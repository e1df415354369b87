#include "supervisor/socket_warning.h"

#include <fnmatch.h>

#include "sys/format.h"
#include "sys/text.h"

namespace jail::supervisor {
namespace {

constexpr const char* kContainers = "start a container that has all of your machine's files";
constexpr const char* kPrograms = "run any program on your machine";

constexpr std::pair<const char*, const char*> kPowerfulSockets[] = {
    {"*/docker*.sock", kContainers},
    {"*/podman*.sock", kContainers},
    {"*/containerd*.sock*", kContainers},
    {"*/crio.sock", kContainers},
    {"*/buildkitd.sock", kContainers},
    {"*/lxd/unix.socket", kContainers},
    {"*/incus/unix.socket", kContainers},
    {"*/libvirt/*-sock", "start a virtual machine that has your machine's disks"},
    {"*/bus", kPrograms},
    {"*/system_bus_socket", "use your machine's system services as you"},
    {"*/systemd/private", kPrograms},
    {"*/tmux-*/*", kPrograms},
};

}  // namespace

std::string socket_warning(const host::Grant& grant) {
  sys::Strings names = {grant.path.real};
  for (const auto& link : grant.path.links) names.push_back(link.path);
  for (const auto& [pattern, power] : kPowerfulSockets) {
    for (const auto& name : names) {
      if (::fnmatch(pattern, name.c_str(), 0) != 0) continue;
      return sys::format("{} is a way out of the jail: through it the command can {} (see {})",
                         name, power, grant.origin.str());
    }
  }
  return "";
}

}  // namespace jail::supervisor
