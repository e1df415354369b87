#include "features/system_layer/skeleton.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <set>

#include "features/system_layer/copy.h"
#include "features/system_layer/packages.h"
#include "host/exec.h"
#include "host/state.h"
#include "supervisor/home_lease.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::system_layer {
namespace {

constexpr int kReadFolder = O_RDONLY | O_DIRECTORY;
/// Raise it when a skeleton's content changes.
constexpr int kSkeletonVersion = 1;
constexpr int kAnyDepth = 64;

/// apt reads this file last. The hooks that it clears tell the host's services about packages.
constexpr const char* kAptSettings = R"(// Made by jail.
APT::Sandbox::User "root";
APT::Keep-Downloaded-Packages "false";
Binary::apt::APT::Keep-Downloaded-Packages "false";
DPkg::Lock::Timeout "600";
Binary::apt::DPkg::Lock::Timeout "600";
#clear DPkg::Post-Invoke;
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear Acquire::http::Proxy;
#clear Acquire::https::Proxy;
#clear Acquire::http::Proxy-Auto-Detect;
#clear Acquire::http::ProxyAutoDetect;
)";

struct Repeating {
  int depth = kAnyDepth;
  bool copies_files = false;
  /// A file that is not for all to read is covered by an empty one, which root can then open.
  bool covers_private = false;
};

/// `to` may be an earlier skeleton's. Its folders are used again, since on some disks it takes far
/// longer to remove one than to make it.
void repeat_folder(int from, int to, Repeating how) {
  const auto entries =
      from < 0 || how.depth-- == 0 ? std::vector<sys::Entry>() : sys::read_directory(from);
  for (const auto& [name, type] : sys::read_directory(to)) {
    const auto found = std::ranges::lower_bound(entries, name, {}, &sys::Entry::name);
    const bool stays = found != entries.end() && found->name == name && found->type == DT_DIR;
    if (type != DT_DIR || !stays) sys::remove_tree(to, name);
  }
  for (const auto& [name, type] : entries) {
    if (type != DT_DIR && !how.copies_files && !how.covers_private) continue;
    const auto info = sys::stat_at(from, name);
    if (!info) continue;
    const bool is_private = how.covers_private && (info->st_mode & S_IROTH) == 0 &&
                            (::geteuid() == 0 || ::faccessat(from, name.c_str(), R_OK, 0) != 0);
    if (!S_ISDIR(info->st_mode)) {
      if (how.copies_files || is_private) copy_entry(from, name, *info, to, name, !is_private);
      continue;
    }
    const mode_t mode = (info->st_mode & 01777) | S_IRWXU;
    const bool is_new = ::mkdirat(to, name.c_str(), mode) == 0;
    if (!is_new && errno != EEXIST) sys::throw_errno("create", name);
    const sys::Fd folder = is_private ? sys::Fd() : sys::try_open(from, name, kReadFolder);
    const sys::Fd made = sys::open_at(to, name, kReadFolder);
    repeat_folder(folder.get(), made.get(), how);
    const bool is_shut = !folder && (is_private || ::faccessat(from, name.c_str(), X_OK, 0) != 0);
    if (is_shut || !is_new) set_opaque(made.get(), is_shut);
  }
}

/// Puts one of jail's files into the skeleton that has its folder.
void add_own_file(const Layout& layout, const Part& part, int top, const std::string& path,
                  std::string_view content, mode_t mode) {
  if (layout.part_of(path) != &part) return;
  const std::string within = sys::relative_to(sys::parent_of(path), part.path);
  if (const sys::Fd folder = sys::try_open(top, within, O_PATH | O_DIRECTORY))
    sys::replace_file(folder.get(), sys::name_of(path), content, mode);
}

void fill_skeleton(const Layout& layout, const Part& part, int top) {
  Repeating how{.copies_files = part.kind != Part::Kind::overlay,
                .covers_private = part.path == "/etc" || sys::is_within(part.path, "/var")};
  // /opt can be huge, and little of it is the packages'.
  const bool is_opt = sys::is_within(part.path, "/opt");
  if (part.kind == Part::Kind::split || is_opt) how.depth = 1;
  repeat_folder(sys::open_at(AT_FDCWD, layout.beneath(part.path), kReadFolder).get(), top, how);
  if (is_opt && part.kind == Part::Kind::overlay) repeat_packaged_folders(layout, part.path, top);
  add_own_file(layout, part, top, "/etc/apt/apt.conf.d/zzz-jail", kAptSettings, 0644);
  // No package starts its service: there is no init to run it.
  add_own_file(layout, part, top, "/usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n", 0755);
}

void add_stamps(int folder, int depth, std::string& stamps) {
  for (const auto& [name, type] : sys::list_directory(folder)) {
    const auto info = sys::stat_at(folder, name);
    if (info)
      stamps += sys::format("{} {}.{}\n", name, info->st_ctim.tv_sec, info->st_ctim.tv_nsec);
    if (type != DT_DIR || depth == 1) continue;
    if (const sys::Fd inner = sys::try_open(folder, name, O_PATH))
      add_stamps(inner.get(), depth - 1, stamps);
  }
}

/// The folder's name is KEY-STAMP. `fill` gets an empty folder, or an unused one with the same key.
Leased lease_or_make(const host::User& user, const std::string& path,
                     const std::function<void(const std::string&)>& fill) {
  const std::string name = sys::name_of(path);
  for (;;) {
    if (sys::Fd lease = sys::try_open(AT_FDCWD, path, kReadFolder)) {
      sys::retry([&] { return ::flock(lease.get(), LOCK_SH); });
      const auto there = sys::stat_at(AT_FDCWD, path);
      if (!there || there->st_ino != sys::stat_of(lease.get()).st_ino) continue;
      ::futimens(lease.get(), nullptr);
      return {path, std::move(lease)};
    }
    const sys::Fd above = host::open_state(user, sys::parent_of(path));
    const sys::Fd lock = host::lock_directory(above.get());
    if (sys::stat_at(above.get(), name)) {
      sys::open_at(above.get(), name, kReadFolder);
      continue;
    }
    sys::remove_tree(above.get(), "new");
    for (const auto& entry : sys::list_directory(above.get())) {
      if (!entry.name.starts_with(name.substr(0, name.find('-') + 1))) continue;
      const std::string old = sys::join_path(sys::parent_of(path), entry.name);
      const sys::Fd claim = supervisor::claim_idle_home(old);
      if (!claim) continue;
      sys::remove_tree(above.get(), "new");
      ::renameat(AT_FDCWD, old.c_str(), above.get(), "new");
    }
    try {
      sys::make_directories_at(above.get(), "new");
      fill(sys::parent_of(path) + "/new");
    } catch (const sys::Error&) {
      sys::remove_tree(above.get(), "new");
      throw;
    }
    sys::check(::renameat(above.get(), "new", above.get(), name.c_str()), "create", path);
  }
}

}  // namespace

Leased lease_skeleton(const host::User& user, const Layout& layout, const Part& part,
                      const std::function<void()>& on_slow) {
  const std::string real = layout.beneath(part.path);
  std::string stamps = sys::format("{} {} {}", kSkeletonVersion, layout.stamp, int(part.kind));
  if (part.kind == Part::Kind::overlay) {
    stamps += stamp_of(real) + stamp_of(real + "/local") + stamp_of(real + "/local/lib");
  } else {
    add_stamps(sys::open_directory(real).get(), part.kind == Part::Kind::copy ? kAnyDepth : 1,
               stamps);
  }
  const std::string key = (layout.archive.empty() ? layout.base : layout.archive) + part.path;
  const std::string path =
      sys::format("{}/skeletons/{}-{}", shared_folder(user), short_hash(key), short_hash(stamps));
  return lease_or_make(user, path, [&](const std::string& folder) {
    if (sys::is_within(part.path, "/usr")) on_slow();
    fill_skeleton(layout, part, sys::open_at(AT_FDCWD, folder, kReadFolder).get());
  });
}

Leased lease_unpacked(const plan::PartialPlan& plan, const Layout& layout,
                      const std::function<void()>& on_slow) {
  return lease_or_make(plan.user, layout.base, [&](const std::string& folder) {
    on_slow();
    const sys::Fd earlier = sys::open_directory(folder);
    for (const auto& entry : sys::list_directory(earlier.get()))
      sys::remove_tree(earlier.get(), entry.name);
    auto tar = host::HostProgram::find(
        {"tar", "--extract", "--file", layout.archive, "--directory", "{folder}", "--no-same-owner",
         "--no-same-permissions", "--anchored", "--exclude=dev/*", "--exclude=./dev/*"},
        plan.paths);
    const std::string fix = "unpack it yourself, and give --root the folder";
    if (!tar) throw sys::Error("tar is missing, so jail cannot unpack " + layout.archive, fix);
    tar->fill_in("{folder}", folder);
    try {
      tar->output({.timeout = std::chrono::hours(1), .show_errors = true});
    } catch (const sys::Error& error) {
      throw sys::Error(sys::format("cannot unpack {}: tar {}", layout.archive, error.what()), fix);
    }
  });
}

void repeat_packaged_folders(const Layout& layout, const std::string& top, int to) {
  const sys::Strings paths = packaged_paths(layout.beneath("/var/lib/dpkg/info"), top + "/");
  for (const auto& path : std::set(paths.begin(), paths.end())) {
    const auto info = sys::stat_at(AT_FDCWD, layout.beneath(path));
    if (info && S_ISDIR(info->st_mode)) sys::make_directories_at(to, sys::relative_to(path, top));
  }
}

}  // namespace jail::system_layer
