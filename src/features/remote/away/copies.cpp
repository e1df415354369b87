#include "features/remote/away/copies.h"

#include <dirent.h>
#include <fcntl.h>

#include <set>

#include "features/changes/undo/archive.h"
#include "features/changes/undo/disk.h"
#include "features/remote/away/run_folder.h"
#include "host/state.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::remote {
namespace {

using Stamps = std::map<std::string, std::string>;

/// Without `all`, it leaves out the runs whose result only waits to be fetched.
std::set<std::string> roots_in_use(const host::User& user, bool all) {
  std::set<std::string> roots;
  for (const auto& entry : sys::list_directory(AT_FDCWD, RunFolder::all(user))) {
    try {
      if (entry.type != DT_DIR) continue;
      const RunFolder run(user, entry.name);
      if (all || !run.has(RunFolder::kExported)) roots.insert(run.root);
    } catch (const sys::Error& error) {
      if (error.code() != kRunIsGone) throw;
    }
  }
  return roots;
}

/// Removes from a copy what home no longer has, and finds the files that are up to date.
struct Pruner {
  bool has_beneath(const std::string& path) const {
    const auto next = now.lower_bound(path + "/");
    return next != now.end() && next->first.starts_with(path + "/");
  }

  void prune(const std::string& path) {
    if (::access((root + path).c_str(), R_OK | W_OK | X_OK) != 0) loans.take(root + path, S_IRWXU);
    const sys::Fd folder = changes::undo::open_path(root + path, O_RDONLY | O_DIRECTORY);
    if (!folder) sys::throw_errno("open", root + path);
    for (const auto& [name, type] : sys::list_directory(folder.get())) {
      const std::string inner = path + "/" + name;
      const auto stamp = now.find(inner);
      const char has = type == DT_DIR ? 'd' : type == DT_LNK ? 'l' : 'f';
      const char wanted = stamp != now.end() ? stamp->second.at(0) : has_beneath(inner) ? 'd' : '-';
      if (has != wanted) {
        sys::remove_tree(folder.get(), name);
        continue;
      }
      // rsync can write in a read-only folder only if that is on its list.
      const bool is_locked =
          type == DT_DIR && ::faccessat(folder.get(), name.c_str(), W_OK, 0) != 0;
      if (type == DT_DIR) prune(inner);
      const auto old = before.find(inner);
      if (!is_locked && old != before.end() && stamp != now.end() && old->second == stamp->second)
        current.insert(inner);
    }
  }

  const std::string& root;
  const Stamps& now;
  Stamps before;
  std::set<std::string> current;
  changes::undo::Loans loans;
};

bool is_unused(const std::string& path) {
  constexpr time_t kMonth = 30 * 86400;
  const auto info = sys::stat_at(AT_FDCWD, path);
  return info && ::time(nullptr) - info->st_mtime > kMonth;
}

}  // namespace

Copy::Copy(const host::User& user, const Stage& wanted) : wanted_(wanted) {
  const std::string all = remote_folder(user) + "/projects/" + sys::name_of(wanted.key);
  sys::make_directories(all);
  lock_ = host::lock_directory(sys::open_directory(all).get());
  ::utimensat(AT_FDCWD, all.c_str(), nullptr, 0);
  // The first copy is preferred, since the agent's private home goes with its path.
  const std::set<std::string> in_use = roots_in_use(user, false);
  for (int number = 1;; ++number) {
    staged_.root = sys::format("{}/{}", all, number);
    staged_.is_current = !wanted.is_in_place &&
                         sys::read_file_at(AT_FDCWD, staged_.root + ".digest") == wanted.digest;
    if (staged_.is_current || !in_use.contains(staged_.root)) break;
  }
  if (staged_.root != all + "/1" && !sys::stat_at(AT_FDCWD, staged_.root))
    staged_.basis = all + "/1";
}

Stale Copy::prepare(const Tree& tree) const {
  ::unlink((staged_.root + ".digest").c_str());
  sys::make_directories(staged_.root);
  Pruner pruner{staged_.root, tree.stamps};
  if (const sys::Fd file = sys::try_open(AT_FDCWD, staged_.root + ".stamps", O_RDONLY)) {
    const sys::Strings words = sys::split(sys::read_all(file.get(), "stamps", SIZE_MAX), '\0');
    for (size_t at = 0; at + 1 < words.size(); at += 2) pruner.before[words[at]] = words[at + 1];
  }
  // Remove the stamps now: if rsync is interrupted, they no longer describe the files.
  ::unlink((staged_.root + ".stamps").c_str());
  pruner.prune("");
  Stale stale;
  for (const auto& entry : tree.stamps)
    stale.flags.push_back(pruner.current.contains(entry.first) ? 0 : 1);
  return stale;
}

void Copy::complete(const Tree& tree) const {
  for (const PlacedFile& file : tree.placed) place_file(staged_.root, file, staged_.root);
  if (wanted_.is_in_place) return;
  std::string stamps;
  for (const auto& [path, stamp] : tree.stamps) stamps += path + '\0' + stamp + '\0';
  const sys::Fd all = sys::open_directory(sys::parent_of(staged_.root));
  sys::replace_file(all.get(), sys::name_of(staged_.root) + ".stamps", stamps);
  sys::replace_file(all.get(), sys::name_of(staged_.root) + ".digest", wanted_.digest);
}

bool writes_in_read_only_project(const plan::Plan& plan) {
  if (plan.policy.project_mode.value != policy::ProjectMode::read) return false;
  for (const auto& root : changes::undo::roots_of(*plan.project)) {
    for (const host::Grant& grant : plan.facts.grants) {
      if (grant.access == host::Access::write && sys::is_within(grant.path.real, root)) return true;
    }
  }
  return false;
}

void place_file(const std::string& top, const PlacedFile& file, const std::string& root) {
  const std::string path = top + file.path;
  const bool is_folder = S_ISDIR(file.mode);
  sys::make_directories(top);
  const sys::Fd folder = sys::make_directories_at(
      sys::open_directory(top).get(), "." + (is_folder ? file.path : sys::parent_of(file.path)));
  if (is_folder) return;
  changes::undo::Loans loans;
  if (::access(sys::parent_of(path).c_str(), W_OK) != 0) loans.take(sys::parent_of(path), S_IRWXU);
  const std::string name = sys::name_of(path);
  const std::string content = sys::replace_all(file.content, kRootMark, root);
  if (S_ISLNK(file.mode)) {
    ::unlinkat(folder.get(), name.c_str(), 0);
    sys::check(::symlinkat(content.c_str(), folder.get(), name.c_str()), "make", path);
    return;
  }
  sys::replace_file(folder.get(), name, content);
  sys::check(::fchmodat(folder.get(), name.c_str(), file.mode & ACCESSPERMS, 0), "set the mode of",
             path);
}

void remove_unused(const host::User& user) {
  const std::string top = remote_folder(user);
  const std::string own = sys::read_link(AT_FDCWD, "/proc/self/exe");
  for (const auto& entry : sys::list_directory(AT_FDCWD, top + "/bin")) {
    const std::string path = top + "/bin/" + entry.name;
    if (path == own) ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
    if (is_unused(path)) ::unlink(path.c_str());
  }
  for (const auto& entry : sys::list_directory(AT_FDCWD, top + "/projects")) {
    const std::string path = top + "/projects/" + entry.name;
    const sys::Fd folder = sys::try_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
    if (!folder || !is_unused(path)) continue;
    const sys::Fd lock = host::lock_directory(folder.get());
    const auto is_its = [&](const std::string& root) { return sys::is_within(root, path); };
    if (!is_unused(path) || std::ranges::any_of(roots_in_use(user, true), is_its)) continue;
    // In reverse order, so that a copy's digest goes before its files.
    const auto entries = sys::list_directory(folder.get());
    for (auto inner = entries.rbegin(); inner != entries.rend(); ++inner) {
      if (inner->name != "lock") sys::remove_tree(folder.get(), inner->name);
    }
  }
}

}  // namespace jail::remote
