#include "features/system_layer/layout.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>

#include "features/system_layer/packages.h"
#include "features/system_layer/settings.h"
#include "host/state.h"
#include "plan/system.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/mount_table.h"
#include "sys/path.h"

namespace jail::system_layer {
namespace {

constexpr const char* kSystemFolders[] = {"/bin",   "/etc",         "/lib",         "/lib32",
                                          "/lib64", "/libx32",      "/opt",         "/sbin",
                                          "/usr",   "/var/lib/apt", "/var/lib/dpkg"};

sys::Strings mount_points() {
  sys::Strings points;
  const sys::Fd table =
      sys::own(::open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC), "list the mounts");
  for (auto& mount : sys::read_mount_table(table.get())) points.push_back(std::move(mount.target));
  return points;
}

/// Adds the parts for `path`. A folder that holds one of `obstacles` cannot be an overlay's lower
/// layer. The obstacles are the mount points and, last, jail's state folder.
void add_parts(Layout& layout, const std::string& path, const sys::Strings& obstacles) {
  const std::string real = layout.beneath(path);
  if (real == obstacles.back()) return;
  const auto is_inside = [&](const std::string& other) {
    return other != real && sys::is_within(other, real);
  };
  if (std::ranges::none_of(obstacles, is_inside)) return layout.parts.push_back({path});
  if (path == "/etc" && !is_inside(obstacles.back()))
    return layout.parts.push_back({path, Part::Kind::copy});
  layout.parts.push_back({path, Part::Kind::split});
  for (const auto& [name, type] : sys::list_directory(AT_FDCWD, real)) {
    if (type == DT_DIR && ::access(sys::join_path(real, name).c_str(), R_OK | X_OK) == 0)
      add_parts(layout, sys::join_path(path, name), obstacles);
  }
}

void choose_base(const plan::PartialPlan& plan, Layout& layout) {
  const auto& [written, origin] = plan.settings<SystemSettings>().root;
  layout.base = "/";
  layout.folder += "/host";
  if (written.empty()) return;
  const sys::Resolved root = plan.paths.resolve(written);
  if (!root.exists()) {
    origin.fail(
        sys::format("cannot use {} as the system: {}", written, sys::describe_errno(root.error)),
        "name a folder or a tar archive, such as mmdebstrap or `docker export` makes");
  }
  if (plan.paths.is_tainted(root)) {
    origin.fail(sys::format("a jailed command could change the system in {}", written),
                "move it out of the project, and of every folder that is writable inside");
  }
  if (root.real == "/") return;
  layout.base = root.real;
  if (!root.is_directory()) {
    layout.archive = root.real;
    layout.base = sys::format("{}/roots/{}-{}", shared_folder(plan.user), short_hash(root.real),
                              short_hash(stamp_of(root.real)));
  }
  // A run that may not install gets the system as it was prepared.
  layout.folder = sys::format("{}/root-{}{}", sys::parent_of(layout.folder), short_hash(root.real),
                              plan.settings<SystemSettings>().installs() ? "" : "-plain");
}

}  // namespace

const Part* Layout::part_of(std::string_view path) const {
  const Part* found = nullptr;
  for (const Part& part : parts) {
    if (sys::is_within(path, part.path)) found = &part;
  }
  return found;
}

std::string Layout::above(const std::string& path) const {
  const std::string& top = part_of(path)->path;
  return sys::rebase(path, top, generation() + "/upper/" + plan::flat_name(top));
}

Layout lay_out(const plan::PartialPlan& plan) {
  const bool is_draft = plan.policy.project_mode.value == policy::ProjectMode::draft;
  Layout layout;
  layout.folder = layers_folder(plan.user, plan.project, is_draft ? plan.request.name : "");
  choose_base(plan, layout);

  sys::Strings obstacles = mount_points();
  obstacles.push_back(sys::resolve(plan.user.state).real);
  layout.parts.push_back({"/var", Part::Kind::own});
  for (const std::string path : kSystemFolders) {
    const auto info = sys::stat_at(AT_FDCWD, layout.beneath(path));
    if (info && S_ISDIR(info->st_mode)) {
      add_parts(layout, path, obstacles);
    } else if (info && S_ISLNK(info->st_mode) && sys::parent_of(path) == "/") {
      layout.links.push_back({path, sys::read_link(AT_FDCWD, layout.beneath(path))});
    } else if (path == "/opt") {
      layout.parts.push_back({path, Part::Kind::own});
    }
  }
  std::string stamp = layout.base + stamp_of(sys::join_path(layout.base, kDpkgStatus));
  for (const Part& part : layout.parts) stamp += '\0' + part.path;
  layout.stamp = short_hash(stamp);
  return layout;
}

bool has_apt(const Layout& layout) {
  return ::access(layout.beneath("/usr/bin/apt-get").c_str(), F_OK) == 0;
}

std::string shared_folder(const host::User& user) {
  return sys::resolve(user.state).real + "/system";
}

std::string layers_of_fork(const host::User& user, const std::string& root,
                           const std::string& name) {
  return sys::format("{}/drafts/{}/systems", host::project_state(user, root), name);
}

std::string layers_folder(const host::User& user, const std::optional<host::Project>& project,
                          const std::string& draft) {
  if (project && !draft.empty()) {
    std::string own = layers_of_fork(user, project->root.real, draft);
    if (sys::stat_at(AT_FDCWD, own)) return own;
  }
  return host::project_state(user, project ? project->identity() : "") + "/systems";
}

std::string stamp_of(const std::string& path) {
  const auto info = sys::stat_at(AT_FDCWD, path);
  if (!info) return " none";
  return sys::format(" {} {} {}.{}", info->st_mode, info->st_size, info->st_mtim.tv_sec,
                     info->st_mtim.tv_nsec);
}

std::string short_hash(const std::string& text) { return sys::sha256_hex(text).substr(0, 16); }

}  // namespace jail::system_layer
