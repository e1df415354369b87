#include "sandbox/landlock_only/spec.h"

#include <algorithm>

#include "policy/pattern.h"
#include "sys/codec.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::sandbox {
namespace {

using Kind = plan::Mount::Kind;

std::string with_run_folder(std::string text, const std::string& folder) {
  return sys::replace_all(std::move(text), sys::format("{}/", plan::kRunFolder), folder + "/");
}

bool is_default(const policy::Origin& origin) {
  return origin.source.starts_with("built-in ") || origin.source == "jail's binary";
}

class MountRemover {
 public:
  MountRemover(const plan::Plan& plan, plan::LaunchSpec& spec)
      : plan_(plan), facts_(plan.facts), spec_(spec), mounted_(std::exchange(spec.mounts, {})) {}

  void run() {
    spec_.run_folder = spec_.scratch + "/run";
    spec_.home = facts_.home_store.empty() ? spec_.scratch + "/home" : facts_.home_store;
    spec_.overrides_owner = facts_.overrides_owner;
    spec_.pinned.clear();
    spec_.private_parent.clear();
    if (!plan_.project) spec_.directory = spec_.home;
    for (const auto& [call, origin] : plan_.total.syscalls.allow)
      spec_.calls_asked_for.push_back(call);

    for (const auto& mount : mounted_) move(mount);
    add_own_folders();
    for (const auto& mount : mounted_) keep_from_command(mount);
    for (const auto& entry : facts_.read_only) check_links(entry);
    std::ranges::stable_sort(spec_.mounts, {}, &plan::Mount::target);
    set_variables();
  }

 private:
  void add(Kind kind, std::string target, std::string source, bool writable,
           const policy::Origin& origin) {
    const bool is_made = kind == Kind::link || kind == Kind::file;
    spec_.mounts.push_back({kind, std::move(target), std::move(source), writable, origin, is_made});
  }

  /// Where the mount's target goes when there are no mounts: in the run folder or the private home.
  /// "" if it belongs in neither.
  std::string own_place(const plan::Mount& mount) const {
    if (!mount.make_target) return "";
    if (sys::is_within(mount.target, plan::kRunFolder))
      return sys::rebase(mount.target, plan::kRunFolder, spec_.run_folder);
    if (mount.target == plan_.user.home.real || !sys::is_within(mount.target, plan_.user.home.real))
      return "";
    return sys::rebase(mount.target, plan_.user.home.real, spec_.home);
  }

  /// Adds a symlink in place of the mount, so that ~/NAME leads to the same file.
  void link(const plan::Mount& mount, const std::string& to) {
    if (const std::string place = own_place(mount); !place.empty())
      add(Kind::link, place, to, false, mount.origin);
  }

  void move(const plan::Mount& mount) {
    switch (mount.kind) {
      case Kind::device:
        if (mount.source != mount.target) return;
        [[fallthrough]];
      case Kind::bind:
      case Kind::socket:
        // Landlock rules only add rights, so a read-only rule within a writable folder would have
        // no effect.
        if (mount.writable || writable_around(mount.source) == nullptr)
          add(mount.kind, mount.source, mount.source, mount.writable, mount.origin);
        return link(mount, mount.source);
      case Kind::link:
        return link(mount, mount.target);
      case Kind::home:
        return add(Kind::home, spec_.home, mount.source, true, mount.origin);
      case Kind::file:
        if (const std::string place = own_place(mount); !place.empty())
          add(Kind::file, place, with_run_folder(mount.source, spec_.run_folder), false,
              mount.origin);
        return;
      default:
        return;
    }
  }

  void add_own_folders() {
    const policy::Origin own{"jail"};
    add(Kind::bind, "/proc", "/proc", false, own);
    add(Kind::device, "/dev/ptmx", "/dev/ptmx", true, own);
    add(Kind::bind, spec_.run_folder, spec_.run_folder, false, own);
    add(Kind::link, with_run_folder(plan::kHomeLink, spec_.run_folder), spec_.home, false, own);
    for (const char* name : {"/tmp", "/xdg"})
      add(Kind::tmpfs, spec_.scratch + name, "0700", true, own);
  }

  const plan::Mount* writable_around(const std::string& path) const {
    const auto found = std::ranges::find_if(mounted_, [&](const plan::Mount& outer) {
      return outer.shows_host() && outer.writable && sys::is_within(path, outer.source);
    });
    return found == mounted_.end() ? nullptr : &*found;
  }

  void keep_from_command(const plan::Mount& mount) {
    const bool blanks = mount.kind == Kind::device && mount.source != mount.target;
    const bool hides = mount.kind == Kind::hide || blanks;
    const bool protects = mount.kind == Kind::protect ||
                          (mount.shows_host() && !mount.writable && mount.source == mount.target);
    if (!hides && !protects) return;
    const std::string& path = blanks ? mount.target : mount.source;
    const plan::Mount* outer = writable_around(path);
    if (outer == nullptr) {
      if (hides) add(Kind::hide, path, path, false, mount.origin);
    } else if (is_default(mount.origin)) {
      (hides ? spec_.not_hidden : spec_.not_protected).push_back({path, mount.origin});
    } else if (hides || !is_guarded_profile(path)) {
      plan_.backend->refuse(
          mount.origin,
          sys::format("{} {}, as it lies in {}, which can be written",
                      hides ? "hide" : "keep the command from writing", path, outer->source),
          "move it out of that folder");
    }
  }

  /// The namespace back end keeps these symlinks from being replaced, which this one cannot do.
  void check_links(const policy::Sourced<sys::Resolved>& entry) const {
    for (const auto& link : entry.value.links) {
      if (is_default(entry.origin) || writable_around(link.path) == nullptr) continue;
      plan_.backend->refuse(entry.origin, "keep the command from replacing the link " + link.path,
                            "name the file that it leads to");
    }
  }

  bool is_guarded_profile(const std::string& path) const {
    return plan_.project && sys::is_within(path, plan_.paths.project()) &&
           std::ranges::any_of(plan_.total.filesystem.guard, [&](const auto& rule) {
             return rule.value == policy::rooted_pattern(path, plan_.paths.project());
           });
  }

  void set_variables() {
    const sys::Environment own = {
        {"HOME", spec_.home},
        {"PWD", spec_.directory},
        {"TMPDIR", spec_.scratch + "/tmp"},
        {"XDG_RUNTIME_DIR", spec_.scratch + "/xdg"},
        {plan::kRunFolderVariable, spec_.run_folder},
        // There is no UDP, so glibc has to reach jail's resolver by TCP, and without the host's
        // search list.
        {"RES_OPTIONS", "use-vc"},
        {"LOCALDOMAIN", "."},
    };
    std::map<std::string, policy::Sourced<std::string>> all;
    for (const auto& [variable, origin] : spec_.environment)
      all[variable.name] = {with_run_folder(variable.value, spec_.run_folder), origin};
    for (const auto& [name, value] : own) {
      const auto sets_it = [&name = name](const auto& entry) { return entry.value.name == name; };
      if (name == plan::kRunFolderVariable || std::ranges::none_of(plan_.total.env.set, sets_it))
        all[name] = {value, {"jail"}};
    }
    spec_.environment.clear();
    for (const auto& [name, entry] : all)
      spec_.environment.push_back({{name, entry.value}, entry.origin});
  }

  const plan::Plan& plan_;
  const plan::Facts& facts_;
  plan::LaunchSpec& spec_;
  const std::vector<plan::Mount> mounted_;
};

}  // namespace

void remove_mounts(const plan::Plan& plan, plan::LaunchSpec& spec) {
  MountRemover(plan, spec).run();
  // The program was looked up on the host's PATH, which does not have jail's shim for it.
  const std::string shim = sys::format("{}/bin/{}", spec.run_folder, spec.argv.front());
  const plan::Mount* found = plan::enclosing(spec.mounts, shim);
  if (found != nullptr && found->kind == Kind::file) spec.program = shim;
}

}  // namespace jail::sandbox
