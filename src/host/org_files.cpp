#include "host/org_files.h"

#include <fcntl.h>

#include "host/user.h"
#include "policy/org/ceiling.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "sys/resolve.h"

namespace jail::host {
namespace {

[[noreturn]] void refuse(const std::string& path, const std::string& problem, std::string fix) {
  throw policy::OrgRefusal(
      sys::Error(sys::format("your organisation's policy cannot be used: {} {}", path, problem),
                 "as root: " + std::move(fix)));
}

[[noreturn]] void refuse_unreadable(const std::string& path, int code) {
  refuse(path, "cannot be read: " + sys::describe_errno(code),
         "let every user read it and the folders above it, or remove it");
}

/// Checks every folder above the file too: whoever can write one can replace the file.
void check_owners(const std::string& real_path) {
  for (std::string path = real_path;; path = sys::parent_of(path)) {
    const auto info = sys::stat_at(AT_FDCWD, path);
    if (!info) refuse_unreadable(path, errno);
    if (info->st_uid != 0)
      refuse(path, "does not belong to root", "chown root " + sys::shell_quote(path));
    if ((info->st_mode & (S_IWGRP | S_IWOTH)) != 0)
      refuse(path, "can be written by others than root", "chmod go-w " + sys::shell_quote(path));
    if (path == "/") return;
  }
}

/// Also true of a dangling symlink.
bool is_present(const std::string& path) {
  struct stat info {};
  if (::lstat(path.c_str(), &info) == 0) return true;
  if (errno != ENOENT) refuse_unreadable(path, errno);
  return false;
}

void read_file(const std::string& file, policy::Org& org) {
  require_roots_own(file);
  if (sys::resolve(file).kind != sys::Resolved::Kind::file)
    refuse(file, "is not a plain file", "replace it with one, or remove it");
  const auto text = sys::read_file(file);
  if (!text) refuse_unreadable(file, ENOENT);
  try {
    org.read(*text, file);
  } catch (const sys::Error& error) {
    throw policy::OrgRefusal(error);
  }
}

std::optional<policy::Org>& tried_policy() {
  static std::optional<policy::Org> org;
  return org;
}

}  // namespace

void require_roots_own(const std::string& file) {
  const sys::Resolved path = sys::resolve(file);
  if (!path.exists()) refuse_unreadable(file, path.error);
  for (const auto& link : path.links) check_owners(sys::parent_of(link.path));
  check_owners(path.real);
  const int rights = path.is_directory() ? R_OK | X_OK : R_OK;
  if (::faccessat(AT_FDCWD, path.real.c_str(), rights, AT_EACCESS) != 0)
    refuse_unreadable(file, errno);
}

policy::Org read_uninstalled_policy(const std::string& file) {
  const auto text = sys::read_input_file(file);
  if (!text) throw sys::Error("there is no policy file " + file, "correct the path");
  policy::Org org;
  org.read(*text, sys::join_path(current_directory(), file));
  return org;
}

void try_org_policy(const std::string& file) { tried_policy() = read_uninstalled_policy(file); }

bool is_trying_org_policy() { return tried_policy().has_value(); }

policy::Org read_org_policy() {
  if (const auto& tried = tried_policy()) return *tried;
  policy::Org org;
  const std::string top = kSystemConfig;
  if (!is_present(top)) return org;
  if (const sys::Resolved folder = sys::resolve(top); !folder.exists())
    refuse_unreadable(top, folder.error);
  if (is_present(top + "/policy.toml")) read_file(top + "/policy.toml", org);
  const std::string parts = top + "/policy.d";
  if (!is_present(parts)) return org;
  require_roots_own(parts);
  const sys::Resolved folder = sys::resolve(parts);
  if (!folder.is_directory()) refuse(parts, "is not a folder", "make it one, or remove it");
  for (const auto& entry : sys::list_directory(AT_FDCWD, folder.real)) {
    if (entry.name.ends_with(".toml") && !entry.name.starts_with('.'))
      read_file(sys::join_path(parts, entry.name), org);
  }
  return org;
}

}  // namespace jail::host
