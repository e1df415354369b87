#include "host/user.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "host/shims.h"
#include "sys/error.h"
#include "sys/faults.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::host {
namespace {

bool is_usable_home(const std::string& path) {
  return path.starts_with('/') && sys::normalize(path) != "/";
}

/// Fills in `account` from the user database, and returns the home that it lists. A container's
/// user often has no entry at all.
std::string look_up(Account& account) {
  std::array<char, 16384> buffer;
  std::string home;
  passwd user{};
  passwd* found_user = nullptr;
  ::getpwuid_r(account.ids.uid, &user, buffer.data(), buffer.size(), &found_user);
  if (found_user != nullptr) {
    account.name = user.pw_name;
    account.full_name = user.pw_gecos;
    if (*user.pw_shell != '\0') account.shell = user.pw_shell;
    home = user.pw_dir;
  }
  group entry{};
  group* found_group = nullptr;
  ::getgrgid_r(account.ids.gid, &entry, buffer.data(), buffer.size(), &found_group);
  account.group = found_group != nullptr ? entry.gr_name : account.name;
  return home;
}

std::string xdg_folder(const User& user, std::string_view variable, std::string_view fallback) {
  std::string base = sys::value_of(user.environment, variable);
  if (!base.starts_with('/')) base = sys::join_path(user.environment.at("HOME"), fallback);
  return sys::join_path(base, "jail");
}

/// Falls back to a private folder in /tmp: a container's user often has no writable home, and
/// guarding a project needs a state folder.
std::string state_folder(const User& user) {
  std::string usual = xdg_folder(user, "XDG_STATE_HOME", ".local/state");
  if (sys::value_of(user.environment, "XDG_STATE_HOME").starts_with('/') ||
      sys::can_access(user.home.real, W_OK) || sys::can_access(usual, W_OK))
    return usual;
  std::string fallback = sys::format("/tmp/jail-{}", user.account.ids.uid);
  ::mkdir(fallback.c_str(), 0700);
  struct stat info {};
  const bool is_private = ::lstat(fallback.c_str(), &info) == 0 && S_ISDIR(info.st_mode) &&
                          info.st_uid == user.account.ids.uid && (info.st_mode & 077) == 0;
  return is_private ? fallback : usual;
}

}  // namespace

User User::current() {
  User user{.account = {.ids = {::geteuid(), ::getegid()}, .name = "user", .shell = "/bin/sh"},
            .environment = sys::current_environment()};
  const std::string listed_home = look_up(user.account);
  std::string& home = user.environment["HOME"];
  if (!is_usable_home(home)) home = listed_home;
  if (!is_usable_home(home)) home = sys::join_path("/home", user.account.name);
  user.home = sys::resolve(home);
  if (const auto path = user.environment.find("PATH"); path != user.environment.end()) {
    sys::Strings folders = sys::split(path->second, ':');
    if (std::erase_if(folders, is_shim_folder) != 0) path->second = sys::join(folders, ":");
  }
  user.config = xdg_folder(user, "XDG_CONFIG_HOME", ".config");
  user.state = state_folder(user);
  return user;
}

std::string User::expand(const std::string& path, const std::string& base) const {
  const size_t slash = std::min(path.find('/'), path.size());
  const std::string first = path.substr(0, slash);
  if (first == "~") return home.real + path.substr(slash);
  if (first.starts_with('$')) {
    const std::string value = sys::value_of(environment, first.substr(1));
    return value.starts_with('/') ? value + path.substr(slash) : "";
  }
  return path.starts_with('/') || !base.empty() ? sys::join_path(base, path) : "";
}

std::string User::show(const std::string& path) const { return sys::abbreviate(path, home.real); }

std::string current_directory() {
  std::array<char, PATH_MAX> path;
  if (::getcwd(path.data(), path.size()) == nullptr) {
    throw sys::Error("cannot tell the current directory: " + sys::describe_errno(errno),
                     "change to a directory that exists");
  }
  return path.data();
}

}  // namespace jail::host
