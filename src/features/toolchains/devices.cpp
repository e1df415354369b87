#include "features/toolchains/devices.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

#include "host/hidden.h"
#include "host/search_path.h"
#include "sys/append.h"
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
      // libdrm finds a node's card through its major and minor numbers in /sys/dev/char.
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

void add_devices(const policy::List<Device>& devices, plan::Contribution& out) {
  std::vector<host::Grant> grants;
  if (!devices.empty()) add_gpu(devices.front().origin, grants);
  sys::append(out.grants, grants);
  if (::geteuid() != 0) return;
  sys::Strings hidden;
  for (const auto& grant : grants) {
    if (!grant.path.is_directory()) continue;
    for (const auto& path : host::private_to_root(grant.path.real)) {
      if (sys::contains(hidden, path.real)) continue;
      hidden.push_back(path.real);
      host::hide_path(out, path.real, {"private to root"});
    }
  }
}

}  // namespace jail::toolchains
