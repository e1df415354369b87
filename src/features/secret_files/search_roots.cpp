#include "features/secret_files/search_roots.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <map>

#include "features/references/follower.h"
#include "features/secret_files/settings.h"
#include "git/index.h"
#include "host/program.h"
#include "host/search_path.h"
#include "sys/append.h"
#include "sys/path.h"

namespace jail::secret_files {
namespace {

/// For root, each tree in a shared folder is searched until this many entries have been inspected.
/// No verdict can be stored, because chmod does not change the folder's ctime.
constexpr size_t kEntriesPerTree = 1000;

bool is_package_folder(const SecretPatterns& rules, const std::string& path) {
  return std::ranges::any_of(rules.package_folders, [name = sys::name_of(path)](const auto& one) {
    return policy::matches_name(one.value, name);
  });
}

class ScopeFinder {
 public:
  explicit ScopeFinder(const plan::PartialPlan& plan)
      : plan_(plan),
        paths_(plan.paths),
        rules_(plan.settings<SecretPatterns>()),
        uid_(plan.user.account.ids.uid) {}

  Scope run() {
    if (plan_.project)
      add(plan_.project->root, {"", plan_.policy.project_mode.value != policy::ProjectMode::read});
    add_grants();
    add_tools();
    add_followed_files();
    for (const auto& [folder, origin] : rules_.shared_folders) {
      if (is_shown_as_system(folder)) look_for_own(folder, origin);
    }
    for (auto& [path, root] : roots_) scope_.roots.push_back(std::move(root));
    return std::move(scope_);
  }

 private:
  void add_grants() {
    const policy::Filesystem& files = plan_.total.filesystem;
    for (const auto& path : files.write) add_granted(paths_.resolve(path.value), true);
    for (const auto& path : files.read) add_granted(paths_.resolve(path.value), false);
    for (const auto& path : files.read_if_present) {
      if (!is_system_folder(path.value)) add_if_shown(paths_.resolve(path.value), {});
    }
    for (const auto& path : plan_.total.home.show) add_if_shown(paths_.host_copy(path.value), {});
  }

  void add_tools() {
    for (const auto& grant : plan_.total.grants) {
      grant.access == host::Access::write ? add_granted(grant.path, true) : add_tool(grant.path);
    }
    for (const auto& name : plan_.total.env.paths) {
      for (const auto& path : sys::split(paths_.variable(name.value), ':')) {
        if (path.starts_with('/')) add_tool(sys::resolve(path));
      }
    }
    const std::string program = host::find_program(plan_.user, plan_.request.argv.front(),
                                                   plan_.project ? plan_.project->directory : "/");
    for (const auto& grant : host::program_grants(paths_, program)) add_tool(grant.path);
    // A folder on PATH may be shown as part of a system folder, and so have no grant.
    sys::append(in_use_, on_path_);
  }

  /// The user has not granted these by their own names. Scripts and settings among them get a
  /// filtered copy instead, since the agent needs the rest of their text.
  void add_followed_files() {
    for (const auto& followed : plan_.found<references::FollowedPaths>().added) {
      if (!classifier_) classifier_.emplace(plan_.policy, "/");
      const std::string& path = followed.real;
      const auto name = classifier_->judge_name(sys::parent_of(path), sys::name_of(path));
      if (name != Classifier::Name::secret && name != Classifier::Name::key_file) continue;
      if (auto finding = classifier_->classify(path)) scope_.loose.push_back(std::move(*finding));
    }
  }

  /// A grant that is not added here stops the run later, in plan::probe_host().
  void add_granted(const sys::Resolved& path, bool is_writable) {
    if (path.real != "/" && path.real != "/dev" && paths_.planted_link(path) == nullptr)
      add(path, {"", is_writable});
  }

  void add_if_shown(const sys::Resolved& path, const Root& kind) {
    if (path.real != "/" && path.real != plan_.user.home.real &&
        paths_.planted_link(path) == nullptr)
      add(path, kind);
  }

  void add_tool(const sys::Resolved& path) {
    in_use_.push_back(path.real);
    const bool is_bin = path.real.ends_with("/bin");
    if ((!is_bin && is_package(path.real)) || !path.is_directory() || lies_in_system(path.real))
      return;
    const auto info = sys::stat_at(AT_FDCWD, path.real);
    // Users keep scripts of their own on PATH, with whatever those need. Packages lie elsewhere.
    if (!info || (info->st_uid != uid_ && uid_ != 0)) return;
    const auto is_entry = [&](const sys::Link& link) { return sys::contains(on_path_, link.path); };
    add_if_shown(path, {.holds_tools = !is_bin,
                        .is_on_path = is_bin || sys::contains(on_path_, path.real) ||
                                      std::ranges::any_of(path.links, is_entry)});
  }

  /// A file that is granted by its own name is meant to be read, so it is no root.
  void add(const sys::Resolved& path, const Root& kind) {
    in_use_.push_back(path.real);
    if (!path.is_directory() || is_system_folder(path.real)) return;
    Root& root = roots_.try_emplace(path.real, kind).first->second;
    root = {path.real, root.is_writable || kind.is_writable, root.holds_tools && kind.holds_tools,
            root.is_on_path || kind.is_on_path};
  }

  /// A program's packages are granted one by one, but are skipped as their folder would be.
  bool is_package(const std::string& path) const {
    const std::string parent = sys::parent_of(path);
    const bool is_scoped = sys::name_of(parent).starts_with('@');
    return is_package_folder(rules_, path) ||
           is_package_folder(rules_, is_scoped ? sys::parent_of(parent) : parent);
  }

  bool is_system_folder(const std::string& path) const {
    return std::ranges::any_of(rules_.system_folders, [&](auto& one) { return one.value == path; });
  }

  bool lies_in_system(const std::string& path) const {
    return !sys::is_within(path, plan_.user.home.real) &&
           std::ranges::any_of(rules_.system_folders,
                               [&](auto& one) { return sys::is_within(path, one.value); });
  }

  bool is_shown_as_system(const std::string& path) const {
    return std::ranges::any_of(plan_.total.filesystem.read_if_present, [&](auto& one) {
      return one.value.starts_with('/') && sys::is_within(path, one.value);
    });
  }

  /// Finds what belongs to the user, two levels into a folder of the system's. All of that is
  /// root's, so for root only what is closed to others counts, and the search goes deeper, breadth
  /// first.
  void look_for_own(const std::string& top, const policy::Origin& origin) {
    for (const auto& tree : look_in(top, origin, true)) {
      inspected_ = 0;
      sys::Strings folders = look_in(tree, origin, true);
      for (size_t i = 0; uid_ == 0 && i < folders.size() && inspected_ < kEntriesPerTree; ++i) {
        if (!is_package_folder(rules_, folders[i]))
          sys::append(folders, look_in(folders[i], origin, false));
      }
    }
  }

  /// Returns the subfolders that are neither hidden nor roots.
  sys::Strings look_in(const std::string& folder, const policy::Origin& origin, bool judges_names) {
    sys::Strings subfolders;
    const sys::Fd dir = sys::try_open(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY);
    for (const auto& [name, type] : sys::read_directory(dir.get())) {
      // There can be thousands of programs and libraries.
      if (type != DT_DIR && (type != DT_REG || is_program_folder(folder))) continue;
      const std::string path = sys::join_path(folder, name);
      const auto info = sys::stat_at(dir.get(), name);
      ++inspected_;
      if (!info || roots_.contains(path) || path == plan_.user.home.real) continue;
      const bool is_folder = S_ISDIR(info->st_mode);
      const bool is_own = info->st_uid == uid_;
      const bool is_private = is_own && (info->st_mode & (is_folder ? S_IXOTH : S_IROTH)) == 0;
      if (is_private && !is_in_use(path)) {
        scope_.loose.push_back({path, Finding::Reason::private_path, origin, is_folder});
      } else if (is_folder && is_own && (uid_ != 0 || is_private)) {
        roots_.try_emplace(path, Root{path, false, true});
      } else if (is_folder) {
        subfolders.push_back(path);
      } else if (judges_names && is_own && !is_in_use(path)) {
        if (!classifier_) classifier_.emplace(plan_.policy, "/");
        // Reading these would cost every start as much, since no listing is stored for them.
        if (classifier_->judge_name(folder, name) != Classifier::Name::secret) continue;
        if (auto finding = classifier_->classify(path)) scope_.loose.push_back(std::move(*finding));
      }
    }
    return subfolders;
  }

  static bool is_program_folder(const std::string& folder) {
    return folder.ends_with("bin") || folder.ends_with("/lib") || folder.ends_with("/include");
  }

  bool is_in_use(const std::string& path) const {
    return sys::is_within(plan_.user.home.real, path) ||
           std::ranges::any_of(in_use_, [&](auto& used) { return sys::is_within(used, path); });
  }

  const plan::PartialPlan& plan_;
  const host::HostPaths& paths_;
  const SecretPatterns& rules_;
  uid_t uid_;
  size_t inspected_ = 0;
  const sys::Strings on_path_ = host::path_entries(plan_.user);
  std::map<std::string, Root> roots_;
  sys::Strings in_use_;  ///< What the run is granted or runs, and so must not be hidden whole.
  std::optional<Classifier> classifier_;
  Scope scope_;
};

}  // namespace

Scope find_scope(const plan::PartialPlan& plan) { return ScopeFinder(plan).run(); }

const Root* root_around(const std::vector<Root>& roots, const std::string& path) {
  const auto root = std::find_if(roots.rbegin(), roots.rend(),
                                 [&](const Root& one) { return sys::is_within(path, one.path); });
  return root == roots.rend() ? nullptr : &*root;
}

SkipRules::SkipRules(const plan::PartialPlan& plan, const Root& root)
    : plan_(plan), root_(root), proof_(plan.user) {}

bool SkipRules::is_listed(const std::string& folder) {
  const SecretPatterns& rules = plan_.settings<SecretPatterns>();
  if (rules.skipped.empty() && !root_.holds_tools) return false;
  const std::string name = sys::name_of(folder);
  if (root_.holds_tools && is_package_folder(rules, folder)) return true;
  return std::ranges::any_of(rules.skipped, [&](const auto& one) { return one.value == name; }) &&
         !proof_.is_always_searched(folder);
}

sys::Strings SkipRules::caches_among(const sys::Strings& folders) {
  sys::Strings caches;
  for (const auto& folder : folders) {
    if (proof_.proves_cache(folder) && !proof_.is_always_searched(folder)) caches.push_back(folder);
  }
  if (caches.empty()) return caches;
  const auto tracked = git::tracked_at(outermost_work_tree(plan_, root_), caches);
  std::erase_if(caches, [&](const std::string& folder) {
    const auto inner = tracked.lower_bound(folder + "/");
    if (!tracked.contains(folder) && !sys::stat_at(AT_FDCWD, folder + "/.git") &&
        (inner == tracked.end() || !sys::is_within(inner->first, folder)))
      return false;
    // The folder is searched from now on. Otherwise a command could take it out of the search with
    // `git rm --cached`.
    if (const auto info = root_.is_writable ? sys::stat_at(AT_FDCWD, folder) : std::nullopt)
      proof_.distrust(info->st_ino, host::kAlwaysSearched);
    return true;
  });
  return caches;
}

std::string outermost_work_tree(const plan::PartialPlan& plan, const Root& root) {
  if (root.path == plan.paths.project()) return root.path;
  // What a repository of the whole home tracks is not meant for the command.
  for (std::string folder = root.path; !sys::is_within(plan.user.home.real, folder);
       folder = sys::parent_of(folder)) {
    if (sys::stat_at(AT_FDCWD, folder + "/.git")) return folder;
  }
  return root.path;
}

}  // namespace jail::secret_files
