#include "host/hidden.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "sys/faults.h"
#include "sys/files.h"
#include "sys/parallel.h"
#include "sys/path.h"

namespace jail::host {
namespace {

using Kind = sys::Resolved::Kind;

/// Anchors a pattern. A relative one is anchored to the project, and an absolute one to the real
/// path of its last folder without a wildcard.
std::optional<policy::PathPattern> anchor(const std::string& written, const HostPaths& host_paths) {
  const bool absolute =
      written.starts_with('~') || written.starts_with('$') || written.starts_with('/');
  if (!absolute) {
    if (host_paths.project().empty()) return {};
    return policy::PathPattern(host_paths.project(), written);
  }
  std::string fixed = written;
  while (policy::has_wildcard(fixed)) fixed = sys::parent_of(fixed);
  const sys::Resolved root = host_paths.resolve(fixed);
  if (root.real.empty()) return {};
  return policy::PathPattern(root.real, fixed == written ? "" : "/" + written.substr(fixed.size()));
}

policy::Patterns anchor_all(const policy::List<std::string>& written, const HostPaths& host_paths) {
  policy::Patterns patterns;
  for (const auto& [text, origin] : written) {
    if (auto pattern = anchor(text, host_paths)) patterns.push_back({std::move(*pattern), origin});
    // In gitignore a leading slash means the project's root, so both readings count.
    if (text.starts_with('/') && text != "/" && !host_paths.project().empty()) {
      patterns.push_back({policy::PathPattern(host_paths.project(), text), origin});
    }
  }
  return patterns;
}

void find_private(int dir, const sys::Entry& entry, const std::string& folder,
                  std::vector<sys::Resolved>& found) {
  const auto info = entry.type == DT_LNK ? std::nullopt : sys::stat_at(dir, entry.name);
  if (!info) return;
  const bool is_directory = S_ISDIR(info->st_mode);
  if ((info->st_mode & (is_directory ? S_IXOTH : S_IROTH)) == 0) {
    found.push_back(
        {sys::join_path(folder, entry.name), is_directory ? Kind::directory : Kind::file});
  } else if (is_directory) {
    const sys::Fd inner = sys::try_open(dir, entry.name, O_RDONLY | O_DIRECTORY);
    const std::string path = sys::join_path(folder, entry.name);
    for (const auto& next : sys::read_directory(inner.get()))
      find_private(inner.get(), next, path, found);
  }
}

/// True for a folder that jail cannot search, but in which a command could open a file: it can
/// enter the folder, or it owns the folder and so can change its mode.
bool is_unsearchable(const std::string& folder) {
  if (sys::can_access(folder, R_OK | X_OK)) return false;
  const auto info = sys::stat_at(AT_FDCWD, folder);
  return info && S_ISDIR(info->st_mode) &&
         (info->st_uid == ::geteuid() || sys::can_access(folder, X_OK));
}

/// The folder that keeps `path` from being resolved with EACCES.
sys::Resolved closed_folder_above(sys::Resolved path) {
  while (!sys::stat_at(AT_FDCWD, path.real)) path.real = sys::parent_of(path.real);
  return {path.real, Kind::directory, path.links};
}

using Rules = std::vector<const policy::Sourced<policy::PathPattern>*>;

void find_matches(const Rules& rules, const std::string& folder,
                  const std::function<void(const std::string&, const policy::Origin&)>& on_match) {
  const std::vector<sys::Entry> entries = sys::list_directory(AT_FDCWD, folder);
  // A folder that cannot be listed may hold any match.
  if (entries.empty() && (is_unsearchable(folder) || !sys::stat_at(AT_FDCWD, folder)))
    return on_match(folder, rules.front()->origin);
  for (const auto& entry : entries) {
    std::string path;
    Rules deeper;
    for (const auto* rule : rules) {
      const auto& [pattern, origin] = *rule;
      const bool may_match = pattern.may_match_name(entry.name);
      if (entry.type != DT_DIR && !may_match) continue;
      if (path.empty()) path = sys::join_path(folder, entry.name);
      if (may_match && pattern.matches(path, entry.type == DT_DIR || entry.type == DT_LNK)) {
        on_match(path, origin);
      } else if (entry.type == DT_DIR && pattern.may_match_beneath(path) &&
                 (entry.name != ".git" || !pattern.is_unbounded())) {
        deeper.push_back(rule);
      }
    }
    if (!deeper.empty()) find_matches(deeper, path, on_match);
  }
}

}  // namespace

HideRules::HideRules(const policy::Filesystem& rules, const HostPaths& host_paths)
    : project_(host_paths.project()),
      hide_(anchor_all(rules.hide, host_paths)),
      unhide_(anchor_all(rules.unhide, host_paths)) {}

const policy::Origin* HideRules::reason(const std::string& path, bool is_directory) const {
  const policy::Origin* rule = policy::covering(hide_, path, is_directory);
  return rule != nullptr && !is_lifted(path, is_directory) ? rule : nullptr;
}

bool HideRules::is_lifted(const std::string& path, bool is_directory) const {
  return policy::covering(unhide_, path, is_directory) != nullptr;
}

void HideRules::add(const sys::Resolved& path, const policy::Origin& origin,
                    policy::List<sys::Resolved>& found) const {
  if (path.error == EACCES && !is_lifted(path.real, false)) {
    // An earlier command may have closed a folder above it, to open that again in this run.
    const sys::Resolved folder = closed_folder_above(path);
    if (is_unsearchable(folder.real)) add(folder, origin, found);
  }
  if (!path.exists() || is_lifted(path.real, path.is_directory())) return;
  const bool partly_shown = std::any_of(unhide_.begin(), unhide_.end(), [&](const auto& rule) {
    return !rule.value.is_unbounded() && rule.value.may_match_beneath(path.real);
  });
  if (!path.is_directory() || !partly_shown || is_unsearchable(path.real)) {
    found.push_back({path, origin});
    return;
  }
  for (const auto& entry : sys::list_directory(AT_FDCWD, path.real)) {
    if (entry.type != DT_LNK)
      add(sys::resolve(sys::join_path(path.real, entry.name)), origin, found);
  }
}

policy::List<sys::Resolved> HideRules::search(const sys::Strings& visible) const {
  policy::List<sys::Resolved> found;
  std::map<std::string, Rules> walks;  // Rules that start in the same folder share one walk.
  for (const auto& rule : hide_) {
    const std::string& root = rule.value.root();
    if (rule.value.is_literal()) {
      add(sys::resolve(root), rule.origin, found);
      continue;
    }
    std::set<std::string> starts;
    for (const auto& folder : visible) {
      if (sys::is_within(root, folder)) starts.insert(root);
      if (sys::is_within(folder, root)) starts.insert(folder);
    }
    if (starts.contains(root)) starts = {root};
    for (const auto& start : starts) walks[start].push_back(&rule);
  }
  const auto on_match = [&](const std::string& path, const policy::Origin& origin) {
    // To hide a symlink, hide its target, unless the target contains the whole project.
    const sys::Resolved target = sys::resolve(path);
    if (!is_lifted(path, target.is_directory()) && !sys::is_within(project_, target.real))
      add(target, origin, found);
  };
  for (const auto& [start, rules] : walks) find_matches(rules, start, on_match);
  return found;
}

std::vector<sys::Resolved> private_to_root(const std::string& folder) {
  const sys::Fd dir = sys::try_open(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY);
  const std::vector<sys::Entry> entries = sys::read_directory(dir.get());
  std::vector<std::vector<sys::Resolved>> each(entries.size());
  sys::for_each_index(entries.size(), [&](size_t index) {
    find_private(dir.get(), entries[index], folder, each[index]);
  });
  std::vector<sys::Resolved> found;
  for (const auto& some : each) found.insert(found.end(), some.begin(), some.end());
  return found;
}

std::vector<sys::Resolved> host_sockets() {
  std::set<std::string> paths;
  for (const auto& line : sys::split(sys::read_file("/proc/net/unix").value_or(""), '\n')) {
    if (const size_t at = line.find(" /"); at != std::string::npos)
      paths.insert(line.substr(at + 1));
  }
  std::vector<sys::Resolved> found;
  for (const auto& path : paths) {
    if (auto socket = sys::resolve(path); socket.kind == Kind::socket) found.push_back(socket);
  }
  return found;
}

}  // namespace jail::host
