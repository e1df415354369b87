#include "host/search_path.h"

#include <glob.h>
#include <unistd.h>

#include <algorithm>

#include "policy/pattern.h"
#include "sys/faults.h"
#include "sys/path.h"

namespace jail::host {

bool has_entry(const std::string& folder, std::string_view name) {
  return sys::can_access(sys::join_path(folder, name), F_OK);
}

sys::Strings expand_glob(const std::string& pattern) {
  glob_t found{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only its tilde expansion is.
  ::glob(pattern.c_str(), 0, nullptr, &found);
  sys::Strings paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

sys::Strings matching_paths(const std::string& folder, const std::string& pattern) {
  if (pattern == ".") return {folder};
  if (!policy::has_wildcard(pattern)) {
    return has_entry(folder, pattern) ? sys::Strings{sys::join_path(folder, pattern)}
                                      : sys::Strings{};
  }
  return expand_glob(sys::join_path(policy::literal_pattern(folder), pattern));
}

bool is_shared(const std::string& folder, const HostPaths& host_paths) {
  const User& user = host_paths.user();
  if (sys::is_within(user.home.real, folder) || sys::is_within(host_paths.project(), folder)) {
    return true;
  }
  if (sys::is_within(folder, user.home.real)) {
    static const sys::Strings in_home = {".local", ".local/share", ".local/state", ".config",
                                         ".cache"};
    if (sys::contains(in_home, sys::relative_to(folder, user.home.real))) return true;
  }
  for (const char* name : {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME",
                           "XDG_RUNTIME_DIR"}) {
    if (sys::is_within(sys::value_of(user.environment, name), folder)) return true;
  }
  static const sys::Strings system = {"/tmp", "/var", "/var/tmp", "/run", "/usr", "/usr/local",
                                      "/opt", "/mnt", "/media",   "/srv", "/home"};
  return sys::contains(system, folder) || sys::is_within(folder, "/proc") ||
         sys::is_within(folder, "/sys") || sys::is_within(folder, "/dev");
}

sys::Strings path_entries(const User& user) {
  sys::Strings entries;
  for (auto& entry : sys::split(sys::value_of(user.environment, "PATH"), ':')) {
    if (entry.starts_with('/') && !sys::contains(entries, entry)) {
      entries.push_back(std::move(entry));
    }
  }
  return entries;
}

void hide_path(policy::Rules& rules, const std::string& path, const policy::Origin& origin) {
  rules.filesystem.hide.push_back({policy::literal_pattern(path), origin});
}

}  // namespace jail::host
