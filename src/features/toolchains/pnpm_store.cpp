#include "features/toolchains/pnpm_store.h"

#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "features/toolchains/registry_formats.h"
#include "host/search_path.h"
#include "sys/faults.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::toolchains {
namespace {

constexpr const char* kPrivateStore = "~/.local/share/pnpm/store";

std::string configured_store(const host::HostPaths& paths) {
  for (const char* name : {"pnpm_config_store_dir", "PNPM_CONFIG_STORE_DIR", "npm_config_store_dir",
                           "NPM_CONFIG_STORE_DIR"}) {
    if (std::string value = paths.variable(name); !value.empty()) return value;
  }
  for (const auto& [written, format, key] :
       {std::tuple("~/.config/pnpm/config.yaml", ConfigFormat::yaml, "storeDir"),
        {"~/.npmrc", ConfigFormat::ini, "store-dir"},
        {"~/.config/pnpm/rc", ConfigFormat::ini, "store-dir"}}) {
    const sys::Resolved file = paths.host_copy(written);
    if (!file.exists() || paths.is_tainted(file)) continue;
    const policy::Value config = parse_config(format, sys::read_settings_file(file.real));
    const policy::Value* store = config.find(key);
    if (store == nullptr) continue;
    return store->text.starts_with("${HOME}/") ? "~" + store->text.substr(7) : store->text;
  }
  return "";
}

/// The device of `path`, or of the nearest folder above it that exists.
dev_t device_of(const std::string& path) {
  struct stat info {};
  return ::stat(path.c_str(), &info) == 0 || path == "/" ? info.st_dev
                                                         : device_of(sys::parent_of(path));
}

/// pnpm takes its own folder if hard links reach the project from there, and else the topmost
/// folder above the project from which they do.
std::string default_store(const host::HostPaths& paths) {
  const host::User& user = paths.user();
  std::string store = user.expand("$PNPM_HOME/store", "");
  if (store.empty()) store = user.expand("$XDG_DATA_HOME/pnpm/store", "");
  if (store.empty()) store = user.expand("$HOME/.local/share/pnpm/store", "");
  if (paths.project().empty() || store.empty()) return store;
  const dev_t device = device_of(paths.project());
  if (device_of(store) == device) return store;
  for (std::string above = paths.project(); above != "/";) {
    above = sys::parent_of(above);
    if (device_of(above) != device) break;
    if (sys::can_access(above, W_OK)) store = sys::join_path(above, ".pnpm-store");
  }
  return store;
}

}  // namespace

bool has_pnpm_lock(const host::HostPaths& paths) {
  return !paths.project().empty() && host::has_entry(paths.project(), "pnpm-lock.yaml");
}

std::string place_pnpm_store(const plan::PartialPlan& plan, const policy::Origin& origin,
                             plan::Contribution& out) {
  std::string written = configured_store(plan.paths);
  if (written.empty()) written = default_store(plan.paths);
  if (!written.empty() && !written.starts_with('/')) return written;
  const std::string store = sys::normalize(written);
  const auto holds_it = [&](const auto& folder) { return sys::is_within(store, folder.value); };
  if (written.empty() || !plan.project || !plan.backend->can().mounts ||
      std::ranges::any_of(plan.total.filesystem.read_if_present, holds_it))
    return kPrivateStore;
  if (sys::is_within(store, plan.user.expand("$HOME", "")) ||
      sys::is_within(store, plan.user.home.real) || plan.paths.is_writable(store))
    return store;

  // The jail has the symlinks that lead to its grants. This adds one to the project's.
  sys::Resolved project = plan.project->root;
  project.links = {{store, plan.user.expand(kPrivateStore, "")}};
  out.grants.push_back({project, host::Access::read, origin});
  out.home.made.push_back(
      {{sys::join_path(kPrivateStore, "README"), "Also at " + store + " in the jail.\n"}, origin});
  return store;
}

}  // namespace jail::toolchains
