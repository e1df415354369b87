#include "features/toolchains/devices.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/sysmacros.h>

#include "host/hidden.h"
#include "host/search_path.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::toolchains {
namespace {

// For rendering and computing only: dri/card* and nvidia-modeset also control the screen.
constexpr const char* kGpuNodes[] = {"dri/renderD*", "nvidia[0-9]*",     "nvidiactl", "nvidia-uvm",
                                     "kfd",          "nvidia-uvm-tools", "dxg"};

// NVIDIA's nodes have no entry in /sys/dev, so its cards are found through the driver.
constexpr const char* kGpuDrivers[] = {"module/nvidia*", "module/amdgpu",
                                       "bus/pci/drivers/nvidia/*:*", "class/drm/renderD*",
                                       "class/kfd/kfd"};

constexpr const char* kContainers = "start a container that has all of the host's files";
constexpr const char* kPrograms = "run any program on the host";

constexpr std::pair<const char*, const char*> kPowerfulSockets[] = {
    {"*/docker*.sock", kContainers},
    {"*/podman*.sock", kContainers},
    {"*/containerd*.sock*", kContainers},
    {"*/crio.sock", kContainers},
    {"*/buildkitd.sock", kContainers},
    {"*/lxd/unix.socket", kContainers},
    {"*/incus/unix.socket", kContainers},
    {"*/libvirt/*-sock", "start a virtual machine that has the host's disks"},
    {"*/bus", kPrograms},
    {"*/system_bus_socket", "use the host's system services as you"},
    {"*/systemd/private", kPrograms},
    {"*/tmux-*/*", kPrograms},
};

void add_sysfs(const std::string& path, const policy::Origin& origin,
               std::vector<host::Grant>& grants) {
  const sys::Resolved folder = sys::resolve(path);
  if (folder.is_directory()) grants.push_back({folder, host::Access::read, origin});
}

void add_gpu(const policy::Origin& origin, std::vector<host::Grant>& grants) {
  for (const char* pattern : kGpuNodes) {
    for (const auto& path : host::matching_paths("/dev", pattern)) {
      const sys::Resolved node = sys::resolve(path);
      const auto info = sys::stat_at(AT_FDCWD, node.real);
      if (!info || !S_ISCHR(info->st_mode)) continue;
      grants.push_back({node, host::Access::device, origin});
      // libdrm goes from a node's numbers to the card that it belongs to.
      const std::string entry =
          sys::format("/sys/dev/char/{}:{}", major(info->st_rdev), minor(info->st_rdev));
      add_sysfs(entry, origin, grants);
      if (const sys::Resolved card = sys::resolve(entry + "/device"); card.exists()) {
        add_sysfs(card.real, origin, grants);
        add_sysfs("/sys/bus/pci/devices/" + sys::name_of(card.real), origin, grants);
      }
    }
  }
  for (const char* pattern : kGpuDrivers) {
    for (const auto& path : host::matching_paths("/sys", pattern)) {
      add_sysfs(path, origin, grants);
      add_sysfs("/sys/bus/pci/devices/" + sys::name_of(path), origin, grants);
    }
  }
}

}  // namespace

std::vector<host::Grant> device_grants(const policy::List<Device>& devices) {
  std::vector<host::Grant> grants;
  if (!devices.empty()) add_gpu(devices.front().origin, grants);
  return grants;
}

void hide_device_registers(policy::Policy& policy) {
  if (::geteuid() != 0) return;
  sys::Strings hidden;
  for (const auto& grant : device_grants(policy.toolchains.devices)) {
    if (!grant.path.is_directory()) continue;
    for (const auto& path : host::private_to_root(grant.path.real)) {
      if (sys::contains(hidden, path.real)) continue;
      hidden.push_back(path.real);
      host::hide_path(policy, path.real, {"private to root"});
    }
  }
}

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

}  // namespace jail::toolchains
