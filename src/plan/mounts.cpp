#include "plan/mounts.h"

#include <algorithm>

#include "plan/plan.h"
#include "plan/system.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::plan {
namespace {

using Kind = Mount::Kind;

policy::Origin own() { return {"jail"}; }

class MountPlanner {
 public:
  MountPlanner(const Plan& plan, LaunchSpec& spec)
      : plan_(plan), facts_(plan.facts), spec_(spec), mounts_(spec.mounts) {}

  void build(std::vector<Mount> files) {
    add_standard_mounts();
    add_system();
    add_home();
    add_grants();
    if (plan_.project) protect_project_parent(sys::parent_of(plan_.paths.project()));
    for (const auto& path : facts_.read_only) protect(path);
    for (auto& file : files) mounts_.push_back(std::move(file));
    for (const auto& path : facts_.hidden) hide(path);
    add_links();
    order();
  }

 private:
  void add_standard_mounts() {
    mounts_.push_back({Kind::proc, "/proc", "", true, own()});
    for (const char* name : {"null", "zero", "full", "random", "urandom", "tty"}) {
      const std::string path = sys::join_path("/dev", name);
      mounts_.push_back({Kind::device, path, path, true, own()});
    }
    mounts_.push_back({Kind::devpts, "/dev/pts", "", true, own()});
    for (const char* path : {"/dev/shm", "/tmp", "/var/tmp"}) {
      mounts_.push_back({Kind::tmpfs, path, "1777", true, own()});
    }
    mounts_.push_back({Kind::tmpfs, "/run", "0755", true, own()});
    mounts_.push_back({Kind::tmpfs, runtime_directory(spec_.ids.uid), "0700", true, own()});
    links_ = {{"/dev/fd", "/proc/self/fd"},       {"/dev/stdin", "/proc/self/fd/0"},
              {"/dev/stdout", "/proc/self/fd/1"}, {"/dev/stderr", "/proc/self/fd/2"},
              {"/dev/ptmx", "pts/ptmx"},          {"/var/run", "../run"}};
  }

  void add_system() {
    const System& system = plan_.found<System>();
    spec_.system_socket = system.socket;
    for (const auto& folder : system.folders) {
      mounts_.push_back({.kind = Kind::bind,
                         .target = folder,
                         .source = folder,
                         .origin = system.origin,
                         .is_system = true});
    }
    links_.insert(links_.end(), system.links.begin(), system.links.end());
    if (system.has_the_command) {
      spec_.program = spec_.argv.front();
      spec_.program_error = 0;
    }
  }

  void add_home() {
    const policy::Origin origin =
        plan_.policy.ephemeral_home.value ? plan_.policy.ephemeral_home.origin : own();
    mounts_.push_back({Kind::home, plan_.user.home.real, facts_.home_store, true, origin});
    keep_links(plan_.user.home);
  }

  void add_grants() {
    std::vector<host::Grant> grants;
    if (plan_.project) {
      const auto& [mode, origin] = plan_.policy.project_mode;
      grants.push_back(
          {plan_.project->root,
           mode == policy::ProjectMode::read ? host::Access::read : host::Access::write,
           origin.source.empty() ? policy::Origin{"the project"} : origin});
    }
    grants.insert(grants.end(), facts_.grants.begin(), facts_.grants.end());
    std::stable_sort(grants.begin(), grants.end(), [](const host::Grant& a, const host::Grant& b) {
      return a.target() < b.target();
    });
    for (const auto& grant : grants) add_grant(grant);
  }

  void add_grant(const host::Grant& grant) {
    const std::string& target = grant.target();
    const bool writable = grant.access == host::Access::write;
    if (grant.shown_at.empty()) keep_links(grant.path);
    if (grant.access == host::Access::socket || grant.access == host::Access::device) {
      mounts_.push_back({grant.access == host::Access::socket ? Kind::socket : Kind::device, target,
                         grant.path.real, true, grant.origin});
      return;
    }
    const Layer layer = writable ? layer_of(target) : Layer();
    const Mount* outer = enclosing(mounts_, target);
    if (outer != nullptr && outer->shows_host() && !outer->is_system) {
      // Grants add up, but only the project's own setting says whether it can be written.
      const bool at_project = plan_.project && target == plan_.paths.project();
      const bool is_covered =
          layer.root.empty() ? outer->writable || !writable : outer->layer.root == target;
      if (at_project ? outer->target == target : is_covered) return;
      if (outer->writable != writable) pin_above(grant.path.real, *outer);
    }
    mounts_.push_back({.kind = Kind::bind,
                       .target = target,
                       .source = grant.path.real,
                       .writable = writable,
                       .origin = grant.origin,
                       .layer = layer});
  }

  Layer layer_of(const std::string& root) const {
    for (const auto& layer : facts_.layers) {
      if (layer.root == root) return layer;
    }
    return {};
  }

  /// Makes the project's parent read-only, since files written beside the project would never reach
  /// the host. Where programs must be able to write there, as in the home or /tmp, the supervisor
  /// reports such files at exit instead.
  void protect_project_parent(const std::string& parent) {
    const Mount* outer = enclosing(mounts_, parent);
    if (outer == nullptr || outer->shows_host()) return;
    if (parent == outer->target || sys::relative_to(parent, outer->target).starts_with('.')) {
      spec_.private_parent = parent;
    } else {
      mounts_.push_back({Kind::tmpfs, parent, "0755", false, own()});
    }
  }

  /// The mounts through which the host's `path` is visible, each with the path that it has in the
  /// jail.
  std::vector<std::pair<Mount, std::string>> views_of(const std::string& path) const {
    std::vector<std::pair<Mount, std::string>> views;
    for (const auto& mount : mounts_) {
      if (!mount.shows_host() || !sys::is_within(path, mount.source)) continue;
      std::string inside = sys::rebase(path, mount.source, mount.target);
      if (enclosing(mounts_, inside) == &mount) views.emplace_back(mount, std::move(inside));
    }
    return views;
  }

  /// Pins the directories above `path`. Renaming one would take the mount along, and the command
  /// could then put a file of its own at `path`.
  void pin_above(const std::string& path, const Mount& view) {
    if (!view.writable) return;
    for (auto above = sys::parent_of(path); above.size() > view.source.size();
         above = sys::parent_of(above)) {
      pin(above);
    }
  }

  void pin(const std::string& path) {
    if (!sys::contains(spec_.pinned, path)) spec_.pinned.push_back(path);
  }

  void pin_links(const sys::Resolved& path) {
    for (const auto& link : path.links) {
      for (const auto& [view, inside] : views_of(link.path)) {
        pin_above(link.path, view);
        if (view.writable) pin(link.path);
      }
    }
  }

  void protect(const policy::Sourced<sys::Resolved>& entry) {
    const auto& [path, origin] = entry;
    pin_links(path);
    // hide() would find no view of a file that already has this mask, and leave it readable.
    const auto hides_it = [&](const auto& hidden) { return hidden.value.real == entry.value.real; };
    if (std::ranges::any_of(facts_.hidden, hides_it)) return;
    for (const auto& [view, inside] : views_of(path.real)) {
      if (!view.writable) continue;
      pin_above(path.real, view);
      mounts_.push_back(
          {path.is_directory() ? Kind::bind : Kind::protect, inside, path.real, false, origin});
    }
  }

  void hide(const policy::Sourced<sys::Resolved>& entry) {
    const auto& [path, origin] = entry;
    pin_links(path);
    const auto masked = facts_.masked.find(path.real);
    const MaskedCopy* copy = masked == facts_.masked.end() ? nullptr : &masked->second;
    for (const auto& [view, inside] : views_of(path.real)) {
      if (copy != nullptr && copy->is_in_layer && !view.layer.root.empty()) continue;
      pin_above(path.real, view);
      std::erase_if(mounts_, [&top = inside](auto& m) { return sys::is_within(m.target, top); });
      // The write monitor asks the guard, which gives the command a copy of its own to write.
      const bool is_guarded = view.writable && view.source == view.target &&
                              view.layer.root.empty() && plan_.total.monitors_writes;
      mounts_.push_back(copy != nullptr ? Mount{Kind::file, inside, copy->text, is_guarded, origin}
                                        : Mount{Kind::hide, inside, path.real, false, origin});
    }
  }

  void keep_links(const sys::Resolved& path) {
    links_.insert(links_.end(), path.links.begin(), path.links.end());
  }

  /// Recreates the symlinks that lead to granted paths, where the host's own are not visible.
  void add_links() {
    for (const auto& link : links_) {
      const Mount* outer = enclosing(mounts_, link.path);
      const bool ours = outer == nullptr || outer->kind == Kind::tmpfs ||
                        outer->kind == Kind::home || outer->is_system;
      const bool taken = std::any_of(mounts_.begin(), mounts_.end(), [&](const Mount& mount) {
        return sys::is_within(mount.target, link.path);
      });
      if (ours && !taken) mounts_.push_back({Kind::link, link.path, link.target, false, own()});
    }
  }

  void order() {
    std::stable_sort(mounts_.begin(), mounts_.end(),
                     [](const Mount& a, const Mount& b) { return a.target < b.target; });
    for (auto& mount : mounts_) {
      const Mount* outer = enclosing(mounts_, sys::parent_of(mount.target));
      mount.make_target = outer == nullptr || !outer->shows_host();
      mount.is_on_system = outer != nullptr && outer->is_system;
      mount.size = plan_.total.tmpfs_size;
    }
  }

  const Plan& plan_;
  const Facts& facts_;
  LaunchSpec& spec_;
  std::vector<Mount>& mounts_;
  std::vector<sys::Link> links_;
};

}  // namespace

std::string runtime_directory(uid_t uid) { return sys::format("/run/user/{}", uid); }

const Mount* enclosing(const std::vector<Mount>& mounts, std::string_view path) {
  const Mount* deepest = nullptr;
  for (const auto& mount : mounts) {
    if (mount.kind == Kind::link || !sys::is_within(path, mount.target)) continue;
    if (deepest == nullptr || mount.target.size() >= deepest->target.size()) deepest = &mount;
  }
  return deepest;
}

void plan_mounts(const Plan& plan, std::vector<Mount> files, LaunchSpec& spec) {
  MountPlanner(plan, spec).build(std::move(files));
}

}  // namespace jail::plan
