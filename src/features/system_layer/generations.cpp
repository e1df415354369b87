#include "features/system_layer/generations.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>

#include <algorithm>
#include <set>

#include "features/system_layer/copy.h"
#include "features/system_layer/packages.h"
#include "features/system_layer/skeleton.h"
#include "host/state.h"
#include "host/walk.h"
#include "plan/system.h"
#include "supervisor/home_lease.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::system_layer {
namespace {

constexpr std::string_view kLayerFormat = "jail system 1\n";

/// What maintainer scripts expect to find in /var. Nothing else of it is copied.
constexpr const char* kCopiedFromVar[] = {
    "cache/debconf", "lib/ucf",      "lib/pam",
    "lib/sgml-base", "lib/xml-core", "lib/systemd/deb-systemd-helper-enabled"};
/// What maintainer scripts make, and will make again.
constexpr const char* kGenerated[] = {
    "*.pyc",    "*.cache",  "*/cache",           "*.compiled",          "/etc/*-",
    "*.dpkg-*", "*[.-]old", "/usr/share/mime/*", "/usr/share/info/dir", "*/ca-certificates.c*"};
/// The folders of /var that hold nobody's data.
constexpr const char* kStateOfPackages[] = {
    "/var/backups",  "/var/cache",        "/var/lib/apt",       "/var/lib/dpkg",
    "/var/lib/jail", "/var/lib/pam",      "/var/lib/sgml-base", "/var/lib/systemd",
    "/var/lib/ucf",  "/var/lib/xml-core", "/var/log",           "/var/tmp"};

std::string boot_id() { return sys::read_file("/proc/sys/kernel/random/boot_id").value_or(""); }

/// Writes root's account files. They have the system accounts, which packages refer to, and no
/// person's.
void seed_accounts(const Layout& layout, int folder) {
  for (const char* name : kAccountFiles) sys::replace_file(folder, name, "");
  for (const std::string name : {"passwd", "group"}) {
    std::string accounts;
    std::string secrets;
    const auto text = sys::read_file_at(AT_FDCWD, layout.beneath("/etc/" + name));
    for (const auto& line : sys::split(text.value_or(""), '\n')) {
      const size_t second = line.find(':', line.find(':') + 1);
      if (second == std::string::npos) continue;
      const long id = std::strtol(line.c_str() + second + 1, nullptr, 10);
      if (id >= 1000 && id != 65534) continue;
      const std::string account = line.substr(0, line.find(':'));
      accounts += name == "passwd" ? account + ":x" + line.substr(second) + "\n"
                                   : sys::format("{}:x:{}:\n", account, id);
      secrets += account + (name == "passwd" ? ":*:1:0:99999:7:::\n" : ":*::\n");
    }
    sys::replace_file(folder, name, accounts, 0644);
    sys::replace_file(folder, name == "passwd" ? "shadow" : "gshadow", secrets, 0640);
  }
}

void seed_var(const Layout& layout, int var) {
  repeat_packaged_folders(layout, "/var", var);
  for (const char* path : {"cache/apt/archives/partial", "lib/jail/root", "lock", "log/apt", "tmp"})
    sys::make_directories_at(var, path);
  for (const std::string path : kCopiedFromVar) {
    const sys::Fd from = sys::try_open(AT_FDCWD, layout.beneath("/var/" + path), O_PATH);
    if (!from) continue;
    const sys::Fd to = sys::make_directories_at(var, path);
    for (const auto& entry : sys::list_directory(to.get())) sys::remove_tree(to.get(), entry.name);
    copy_contents(from.get(), to.get());
  }
  ::unlinkat(var, "cache/debconf/passwords.dat", 0);
  seed_accounts(layout, sys::open_at(var, "lib/jail", O_PATH).get());
}

void find_loose(int folder, const std::string& path, const std::set<std::string>& packaged,
                int64_t made_at, sys::Strings& found) {
  constexpr size_t kMaxPathSize = 1024;
  if (std::ranges::find(kStateOfPackages, path) != std::end(kStateOfPackages)) return;
  for (const auto& [name, type] : sys::list_directory(folder)) {
    const std::string inner = path + "/" + name;
    if (type == DT_DIR && inner.size() < kMaxPathSize) {
      find_loose(sys::try_open(folder, name, O_PATH).get(), inner, packaged, made_at, found);
      continue;
    }
    const auto matches = [&](const char* pattern) { return !::fnmatch(pattern, inner.c_str(), 0); };
    // A package may say /bin or /lib for what lies in /usr.
    const bool is_packaged = packaged.contains(inner) ||
                             (inner.starts_with("/usr/") && packaged.contains(inner.substr(4)));
    const bool is_users_kind =
        type == DT_REG || (type == DT_LNK && sys::is_within(path, "/usr/local"));
    if (!is_users_kind || (is_packaged && !sys::is_within(path, "/etc")) ||
        std::ranges::any_of(kGenerated, matches))
      continue;
    const auto info = sys::stat_at(folder, name);
    // dpkg gives a file the time that it has in its package, so a later one tells of an edit.
    if (info && info->st_size > 0 && (!is_packaged || host::nanoseconds(info->st_mtim) > made_at))
      found.push_back(inner);
  }
}

/// The files of a generation that no package would bring back.
sys::Strings loose_files(const std::string& generation) {
  const std::string upper = generation + "/upper/";
  const sys::Strings paths =
      packaged_paths(upper + plan::flat_name("/var/lib/dpkg") + "/info", "/");
  const std::set packaged(paths.begin(), paths.end());
  const auto format = sys::stat_at(AT_FDCWD, generation + "/format");
  const int64_t made_at = format ? host::nanoseconds(format->st_mtim) : 0;
  sys::Strings found;
  for (const auto& [name, type] : sys::list_directory(AT_FDCWD, generation + "/upper")) {
    std::string path = "/" + name;
    for (size_t at = 0; (at = path.find("%2f")) != std::string::npos;) path.replace(at, 3, "/");
    if (path == "/var" || !sys::is_within(path, "/var"))
      find_loose(sys::open_directory(upper + name).get(), path, packaged, made_at, found);
  }
  std::ranges::sort(found);
  return found;
}

/// Notes in `next` what to install again. Returns false if `old` has nothing worth keeping.
bool take_over(const host::User& user, const std::string& old, int next, const char* reason) {
  const sys::Fd folder = sys::open_directory(old);
  std::string restore = sys::read_file_at(folder.get(), kRestoreFile).value_or("");
  for (const auto& [name, version, state] : changed_packages(folder.get())) {
    if (state != "dependency") restore += name + (state == "removed" ? "-\n" : "\n");
  }
  if (!restore.empty()) sys::replace_file(next, kRestoreFile, restore);
  const sys::Strings loose = loose_files(old);
  if (loose.empty()) {
    sys::replace_file(next, kPreviousFile, sys::name_of(old));
  } else {
    terminal::print_notice(
        terminal::Tone::notice, sys::format("{}, so the system layer is rebuilt", reason),
        {"cannot restore these files, which belong to no package: " +
             terminal::abridged_list(loose),
         "until the next rebuild, the old layer is kept in " + user.show(old + "/upper")});
  }
  return !restore.empty() || !loose.empty();
}

void make_generation(const host::User& user, const Layout& layout, int layer, const char* reason) {
  std::string old = sys::name_of(current_generation(layout.folder));
  if (old == layout.stamp) {
    sys::remove_tree(layer, "old");
    sys::check(::renameat(layer, old.c_str(), layer, "old"), "set aside", layout.generation());
    sys::replace_file(layer, "current", old = "old");
  }
  sys::remove_tree(layer, "new");
  const sys::Fd next = sys::make_directories_at(layer, "new", 0700);
  for (const Part& part : layout.parts)
    sys::make_directories_at(next.get(), "upper/" + plan::flat_name(part.path));
  seed_var(layout, sys::open_at(next.get(), "upper/var", O_PATH).get());
  record_packages(next.get(), sys::open_directory(layout.base).get());
  sys::replace_file(next.get(), "format", kLayerFormat);
  mark_unsynced(next.get());
  if (!old.empty() && !take_over(user, layout.folder + "/" + old, next.get(), reason)) old.clear();
  for (const auto& [name, type] : sys::list_directory(layer)) {
    if (type == DT_DIR && name != old && name != "new") remove_generation(layout, name);
  }
  // A generation of that name still exists only if a run is using it.
  if (::renameat(layer, "new", layer, layout.stamp.c_str()) != 0 && errno != ENOTEMPTY)
    sys::throw_errno("create", layout.generation());
  sys::replace_file(layer, "current", layout.stamp);
}

sys::Fd lease_folder(const std::string& path) {
  sys::Fd folder = sys::open_at(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
  sys::retry([&] { return ::flock(folder.get(), LOCK_SH); });
  ::futimens(folder.get(), nullptr);
  return folder;
}

}  // namespace

std::string current_generation(const std::string& layer) {
  const auto name = sys::read_file_at(AT_FDCWD, layer + "/current");
  if (!name || name->empty() || !sys::stat_at(AT_FDCWD, layer + "/" + *name)) return {};
  return layer + "/" + *name;
}

Generation lease_generation(const host::User& user, const Layout& layout) {
  host::open_state(user, layout.folder);
  sys::Fd layer = lease_folder(layout.folder);
  const sys::Fd lock = host::lock_directory(layer.get());

  const std::string current = current_generation(layout.folder);
  const auto read = [&](const char* name) {
    return current.empty() ? std::nullopt : sys::read_file_at(AT_FDCWD, current + "/" + name);
  };
  const bool has_crashed = read(kUnsyncedFile).value_or(boot_id()) != boot_id();
  const std::string format = read("format").value_or("");
  if (!current.empty() && format != kLayerFormat && !(has_crashed && format.empty())) {
    throw sys::Error(sys::format("the system layer in {} is damaged, or of a later version of jail",
                                 user.show(current)));
  }
  if (current != layout.generation() || has_crashed) {
    make_generation(
        user, layout, layer.get(),
        has_crashed ? "the machine went down during a run" : "the system beneath has changed");
  }
  return {std::move(layer), lease_folder(layout.generation())};
}

void remove_generation(const Layout& layout, const std::string& name) {
  if (const sys::Fd claim = supervisor::claim_idle_home(layout.folder + "/" + name))
    sys::remove_tree(sys::open_directory(layout.folder).get(), name);
}

void mark_unsynced(int generation) {
  if (::utimensat(generation, kUnsyncedFile, nullptr, 0) == 0) return;
  sys::replace_file(generation, kUnsyncedFile, boot_id());
  ::fsync(sys::open_at(generation, kUnsyncedFile, O_RDONLY).get());
}

void release_generation(int generation) {
  // The overlay leaves a folder that even its owner cannot enter, which would stop an `rm -r`.
  for (const auto& entry : sys::list_directory(generation, "work"))
    std::ignore = ::fchmodat(generation, ("work/" + entry.name + "/work").c_str(), 0700, 0);
}

void copy_layers(const host::User& user, const std::string& from, const std::string& to) {
  const sys::Fd top = host::open_state(user, to);
  for (const auto& layer : sys::list_directory(AT_FDCWD, from)) {
    const std::string current = current_generation(from + "/" + layer.name);
    if (current.empty()) continue;
    const sys::Fd lease = lease_folder(current);
    const sys::Fd folder = sys::make_directories_at(top.get(), layer.name, 0700);
    const sys::Fd copy = sys::make_directories_at(folder.get(), sys::name_of(current), 0700);
    for (const auto& [name, type] : sys::list_directory(lease.get())) {
      if (name == "upper" || name == kBusyFolder) {
        copy_contents(sys::open_at(lease.get(), name, O_PATH).get(),
                      sys::make_directories_at(copy.get(), name).get());
      } else if (const auto info = sys::stat_at(lease.get(), name); info && name != kUnsyncedFile) {
        copy_entry(lease.get(), name, *info, copy.get(), name);
      }
    }
    sys::replace_file(folder.get(), "current", sys::name_of(current));
  }
}

sys::Error with_layer_fix(const sys::Error& error) {
  if (!error.fix().empty()) return error;
  const bool is_full = error.code() == ENOSPC || error.code() == EDQUOT;
  return sys::Error(error.what(),
                    is_full ? "the disk with jail's state is full: make room, as with `jail clean`"
                            : "to start with a new layer: jail clean --system",
                    error.code());
}

}  // namespace jail::system_layer
