#include "features/toolchains/finder.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>

#include <algorithm>

#include "features/toolchains/settings.h"
#include "host/program.h"
#include "host/search_path.h"
#include "policy/pattern.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::toolchains {
namespace {

using LayoutEntry = policy::Sourced<Layout>;

/// A layout whose folder exists on this host.
struct Installation {
  const LayoutEntry* layout;
  sys::Resolved root;
  bool in_use = false;
};

class Finder {
 public:
  Finder(const plan::PartialPlan& plan, plan::Contribution& out)
      : out_(out), rules_(plan.settings<Toolchains>()), paths_(plan.paths) {
    for (const auto& path : plan.total.filesystem.read_if_present) {
      if (path.value.starts_with('/')) system_.push_back(path.value);
    }
  }

  void run() {
    for (const auto& entry : host::path_entries(paths_.user())) add_entry(entry);
    for (const auto& layout : rules_.layouts) locate(layout);
    for (auto& installation : installations_) {
      const Layout& rule = installation.layout->value;
      const auto on_path = [&](const std::string& name) { return is_on_path(name); };
      const auto in_project = [&](const std::string& name) {
        return !paths_.project().empty() && host::has_entry(paths_.project(), name);
      };
      if (std::ranges::any_of(rule.commands, on_path) ||
          std::ranges::any_of(rule.project, in_project))
        use(installation);
    }
    for (const auto& entry : entries_) use_those_holding(entry.real);
    for (const auto& entry : entries_) show_entry(entry);
  }

 private:
  /// Tests an entry of PATH against the ignore list both before and after resolving it, so that an
  /// ignored mount that is slow or dead is never touched.
  void add_entry(const std::string& written) {
    if (is_ignored(written)) return;
    sys::Resolved entry = sys::resolve(written);
    if (entry.is_directory() && (entry.real == written || !is_ignored(entry.real)) &&
        paths_.planted_link(entry) == nullptr) {
      entries_.push_back(std::move(entry));
    }
  }

  bool is_ignored(const std::string& path) const {
    return std::any_of(rules_.ignore.begin(), rules_.ignore.end(), [&](const auto& rule) {
      const std::string pattern = paths_.user().expand(rule.value, "");
      return !pattern.empty() && ::fnmatch(pattern.c_str(), path.c_str(), FNM_LEADING_DIR) == 0;
    });
  }

  bool is_on_path(const std::string& name) const {
    return std::any_of(entries_.begin(), entries_.end(), [&](const sys::Resolved& entry) {
      return host::has_entry(entry.real, name) && !paths_.is_writable(entry.real);
    });
  }

  void locate(const LayoutEntry& layout) {
    const Layout& rule = layout.value;
    const auto add = [&](sys::Resolved root) {
      if (root.is_directory() && (rule.marker.empty() || host::has_entry(root.real, rule.marker))) {
        installations_.push_back({&layout, std::move(root)});
      }
    };
    if (const std::string named = paths_.variable(rule.variable); named.starts_with('/')) {
      add(sys::resolve(named));
    } else if (!rule.home.empty()) {
      add(paths_.host_copy(rule.home));
    }
    if (rule.marker.empty() || !rule.home.empty() || !rule.variable.empty()) return;
    for (const auto& entry : entries_) {
      const std::string prefix = sys::parent_of(entry.real);
      if (prefix != "/usr" && prefix != "/usr/local" && host::has_entry(prefix, rule.marker)) {
        installations_.push_back({&layout, {prefix, sys::Resolved::Kind::directory}});
      }
    }
  }

  void use_those_holding(const std::string& path) {
    for (auto& installation : installations_) {
      if (sys::is_within(path, installation.root.real)) use(installation);
    }
  }

  void use(Installation& installation) {
    if (std::exchange(installation.in_use, true)) return;
    const auto& [rule, origin] = *installation.layout;
    const sys::Resolved& root = installation.root;
    add_environment(installation);
    // A variable or a marker file may lead to any folder, so a shared one is refused unless it is
    // the one that the profile itself names.
    const bool too_wide = host::is_shared(root.real, paths_) &&
                          (rule.home.empty() || root.real != paths_.resolve(rule.home).real);
    if (too_wide || paths_.is_tainted(root)) return;

    for (const auto& pattern : rule.hide) {
      for (const auto& path : host::matching_paths(root.real, pattern))
        host::hide_path(out_, path, origin);
    }
    for (const auto& pattern : rule.show) show_parts(installation, pattern);
    for (const auto& pattern : rule.blank) {
      for (const auto& path : host::matching_paths(root.real, pattern)) {
        const sys::Resolved file = sys::resolve(path);
        if (file.kind == sys::Resolved::Kind::file && is_visible(file.real)) {
          out_.grants.push_back(
              {sys::resolve("/dev/null"), host::Access::device, origin, file.real});
        }
      }
    }
    for (const auto& program : rule.follow)
      show_program(sys::join_path(root.real, program), origin);
  }

  void show_parts(const Installation& installation, const std::string& pattern) {
    const auto& [rule, origin] = *installation.layout;
    const sys::Resolved& root = installation.root;
    // A marker file may lie in another project, whose symlinks are as untrusted as this project's.
    const bool may_lead_out = rule.marker.empty() && !policy::has_wildcard(pattern);
    for (const auto& path : host::matching_paths(root.real, pattern)) {
      if (sys::contains(rule.show, "!" + sys::name_of(path))) continue;
      sys::Resolved part = sys::resolve(path);
      part.links.insert(part.links.begin(), root.links.begin(), root.links.end());
      if (may_lead_out || sys::is_within(part.real, root.real)) show(part, origin);
    }
  }

  void add_environment(const Installation& installation) {
    const auto& [rule, origin] = *installation.layout;
    if (paths_.variable(rule.variable).starts_with('/')) {
      out_.env.pass.push_back({rule.variable, origin});
    } else if (!rule.variable.empty()) {
      out_.default_variables.push_back({{rule.variable, installation.root.real}, origin});
    }
    for (const auto& name : rule.pass) out_.env.pass.push_back({name, origin});
    for (const auto& [name, value] : rule.set)
      out_.default_variables.push_back({{name, value}, origin});
    for (const auto& file : rule.seed) {
      if (paths_.host_copy(file).exists()) out_.home.seed.push_back({file, origin});
    }
  }

  bool is_visible(const std::string& path) const {
    const auto holds = [&](const std::string& folder) { return sys::is_within(path, folder); };
    return std::any_of(system_.begin(), system_.end(), holds) ||
           std::any_of(shown_.begin(), shown_.end(),
                       [&](const auto& shown) { return holds(shown.real); });
  }

  void show(const sys::Resolved& path, const policy::Origin& origin) {
    const bool plain = path.is_directory() || path.kind == sys::Resolved::Kind::file;
    // A path that is visible already may still need the symlinks that lead to it.
    if (!plain || (is_visible(path.real) && path.links.empty())) return;
    if (!host::is_shared(path.real, paths_) && !paths_.is_tainted(path)) {
      shown_.push_back(path);
      out_.grants.push_back({path, host::Access::read, origin});
    }
  }

  void show_program(const std::string& program, const policy::Origin& origin) {
    for (const auto& grant : host::program_grants(paths_, program, host::Effort::quick)) {
      show(grant.path, origin);
    }
  }

  void show_entry(const sys::Resolved& entry) {
    if (is_visible(entry.real)) return show(entry, on_path_);
    if (host::is_shared(entry.real, paths_) || paths_.is_tainted(entry)) return;
    const std::vector<sys::Entry> names = sys::list_directory(AT_FDCWD, entry.real);
    const auto can_run = [&](const sys::Entry& name) {
      const std::string path = sys::join_path(entry.real, name.name);
      return name.type != DT_DIR && ::access(path.c_str(), X_OK) == 0;
    };
    if (std::none_of(names.begin(), names.end(), can_run)) return;

    // Of a layout's root folder, only the parts that the layout lists are granted.
    const auto is_root = [&](const Installation& one) { return one.root.real == entry.real; };
    if (std::none_of(installations_.begin(), installations_.end(), is_root)) show(entry, on_path_);
    if (sys::name_of(entry.real) == "bin") show_prefix(sys::parent_of(entry.real));
    for (const auto& name : names) {
      if (name.type == DT_LNK) follow_link(sys::join_path(entry.real, name.name));
    }
  }

  void show_prefix(const std::string& prefix) {
    if (host::is_shared(prefix, paths_)) return;
    for (const auto& [pattern, origin] : rules_.prefix) {
      for (const auto& path : host::matching_paths(prefix, pattern)) {
        const sys::Resolved part = sys::resolve(path);
        if (sys::is_within(part.real, prefix)) show(part, origin);
      }
    }
  }

  void follow_link(const std::string& link) {
    if (sys::read_link(AT_FDCWD, link).find('/') == std::string::npos) return;
    const sys::Resolved target = sys::resolve(link);
    if (target.kind != sys::Resolved::Kind::file || paths_.is_tainted(target)) return;
    use_those_holding(target.real);
    if (!is_visible(target.real)) return show_program(link, on_path_);
    if (target.links.size() > 1 || !is_visible(link)) show(target, on_path_);
  }

  plan::Contribution& out_;
  const Toolchains& rules_;
  const host::HostPaths& paths_;
  const policy::Origin on_path_{"$PATH"};
  sys::Strings system_;  ///< System folders that the policy grants anyway.
  std::vector<sys::Resolved> entries_;
  std::vector<Installation> installations_;
  std::vector<sys::Resolved> shown_;
};

}  // namespace

void find_toolchains(const plan::PartialPlan& plan, plan::Contribution& out) {
  Finder(plan, out).run();
}

}  // namespace jail::toolchains
