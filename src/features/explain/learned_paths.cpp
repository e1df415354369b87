// The part of LearnedProfile that decides which of the paths that a command tried get a line in its
// profile. It runs in `jail learn`, after the command has ended. The paths are untrusted: a command
// could try one just to have it proposed.
#include <fcntl.h>

#include <algorithm>

#include "features/explain/credential_stores.h"
#include "features/explain/learned_profile.h"
#include "features/explain/why.h"
#include "host/search_path.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::explain {
namespace {

constexpr size_t kMinMerged = 3;

bool is_kernel_path(const std::string& path) {
  return sys::is_within(path, "/proc") || sys::is_within(path, "/dev") ||
         sys::is_within(path, "/sys");
}

bool is_in_dot_folder(const std::string& path, const std::string& home) {
  return path.starts_with(home + "/.") && !sys::is_within(path, home + "/.cache");
}

/// True for a path that the command has created itself, and for the folders above such a path.
bool is_self_made(const AccessTrace& trace, const std::string& path) {
  const auto is_made = [](const auto& entry) {
    return entry.second.written && !entry.second.parent_missing;
  };
  if (const auto own = trace.paths.find(path); own != trace.paths.end() && is_made(*own))
    return true;
  // "0" follows "/" in ASCII, so this range is all that lies beneath `path`.
  return std::any_of(trace.paths.lower_bound(path + "/"), trace.paths.lower_bound(path + "0"),
                     is_made);
}

/// True for an empty mount point that a grant in an earlier run has left in the private home.
bool is_old_mount_point(const plan::Plan& plan, const std::string& path) {
  const std::string& home = plan.user.home.real;
  if (plan.facts.home_store.empty() || !sys::is_within(path, home)) return false;
  const auto is_empty = [](const std::string& place) {
    const auto info = sys::stat_at(AT_FDCWD, place);
    return info && (S_ISDIR(info->st_mode) ? sys::list_directory(AT_FDCWD, place).empty()
                                           : info->st_size == 0);
  };
  return is_empty(sys::rebase(path, home, plan.facts.home_store)) && !is_empty(path);
}

}  // namespace

bool LearnedProfile::is_too_wide(const std::string& folder, bool to_write) const {
  const std::string& home = plan_->user.home.real;
  const auto is_secret = [&](const sys::Entry& entry) {
    return is_credential_store(sys::join_path(folder, entry.name), home);
  };
  const auto is_near = [&](const std::string& entry) {
    const std::string place = sys::resolve(entry).real;
    return sys::is_within(folder, place) || sys::is_within(place, folder);
  };
  // Programs outside the jail run what lies in the home's dot-folders and on PATH.
  const auto is_run_by_host = [&] {
    return is_in_dot_folder(folder, home) ||
           std::ranges::any_of(host::path_entries(plan_->user), is_near);
  };
  return sys::parent_of(folder) == "/" || sys::is_within(plan_->paths.project(), folder) ||
         holds_credential_store(folder, home) ||
         sys::is_within(sys::resolve(plan_->user.state).real, folder) ||
         (to_write && is_run_by_host()) ||
         std::ranges::any_of(sys::list_directory(AT_FDCWD, folder), is_secret);
}

void LearnedProfile::consider(const std::string& path, const AccessTrace::Path& wanted,
                              NeededPaths& needed) {
  const Answer answer = why_path(*plan_, path_as_seen(*plan_, path), wanted.written);
  if (answer.allowed || answer.access == "guarded" || answer.access == "copy") return;
  const bool is_jails_own = answer.access == "private" || answer.access == "none";
  // For a symlink in a granted folder, is_missing() cannot tell that its target is absent from the
  // jail.
  const sys::Resolved host = sys::resolve(path);
  const bool by_link = path_as_seen(*plan_, path) != path;
  const bool is_denied = !plan_->backend->can().mounts && answer.access == "none";
  if (is_jails_own && !is_denied && !wanted.missing && !by_link &&
      !is_old_mount_point(*plan_, path))
    return;

  const std::string& home = plan_->user.home.real;
  const bool is_store = is_credential_store(path, home) || is_credential_store(host.real, home);
  if (answer.access == "hidden" || (is_store && is_jails_own)) {
    if (host.exists() && (wanted.opened || is_jails_own)) flag(path);
    return;
  }
  if (is_store || is_kernel_path(host.real) || host.kind == sys::Resolved::Kind::socket) return;

  const std::string place =
      host.exists() || !wanted.written ? host.real : sys::parent_of(host.real);
  if (::access(place.c_str(), wanted.written ? W_OK : R_OK) != 0) return;
  if (const sys::Link* link = plan_->paths.planted_link(host))
    return decline(place, "reached by " + plan_->user.show(link->path) +
                              ", a link that the command could have made");
  if (answer.access == "read" &&
      (answer.rule.starts_with("built-in ") || sys::is_within(place, plan_->paths.project())))
    return decline(place, "read-only by " + answer.rule);
  if (host.kind == sys::Resolved::Kind::other) return decline(place, "a device or a pipe");
  const auto is_dotted = [&](const sys::Link& link) { return is_in_dot_folder(link.path, home); };
  if (is_too_wide(place, wanted.written) ||
      (wanted.written && std::ranges::any_of(host.links, is_dotted))) {
    if (wanted.opened)
      decline(place, "too wide, or near credentials or files that your machine runs");
    return;
  }
  // Propose the path as it was tried, so that the symlinks on its way are made in the jail too.
  bool& to_write = needed[host.exists() ? path : sys::parent_of(path)];
  to_write = to_write || wanted.written;
}

LearnedProfile::NeededPaths LearnedProfile::condense(NeededPaths needed) const {
  for (bool merged = true; std::exchange(merged, false);) {
    std::map<std::pair<std::string, bool>, size_t> siblings;
    for (const auto& [path, to_write] : needed) ++siblings[{sys::parent_of(path), to_write}];
    for (const auto& [key, count] : siblings) {
      const auto& [folder, to_write] = key;
      if (count < kMinMerged || is_too_wide(sys::resolve(folder).real, to_write)) continue;
      bool& folder_written = needed[folder];
      folder_written = folder_written || to_write;
    }
    const auto is_covered = [&](const auto& entry) {
      for (auto above = sys::parent_of(entry.first); above != "/"; above = sys::parent_of(above)) {
        const auto outer = needed.find(above);
        if (outer != needed.end() && (outer->second || !entry.second)) return true;
      }
      return false;
    };
    merged = std::erase_if(needed, is_covered) > 0;
  }
  return needed;
}

void LearnedProfile::learn_paths(const AccessTrace& trace) {
  NeededPaths needed;
  for (const auto& [path, wanted] : trace.paths) {
    if (is_kernel_path(path)) continue;
    const plan::Mount* around = plan::enclosing(plan_->spec.mounts, path);
    const bool is_private =
        around != nullptr && around->writable && !around->shows_host() && !around->is_mask();
    const bool is_store = is_credential_store(path, plan_->user.home.real);
    if (is_private && !is_store && !wanted.parent_missing && is_self_made(trace, path)) continue;
    // Skip a folder that was only tested on the way to something in it.
    const auto next = trace.paths.lower_bound(path + "/");
    if (!wanted.opened && next != trace.paths.end() && sys::is_within(next->first, path)) continue;
    consider(path, wanted, needed);
  }
  for (const auto& [path, to_write] : condense(std::move(needed))) {
    const bool is_folder = sys::resolve(path).is_directory();
    propose(policy::option_item(to_write ? "filesystem.write" : "filesystem.read", "",
                                plan_->user.show(path)),
            is_folder ? "a folder, with all that is in it" : "");
  }
}

}  // namespace jail::explain
