#include "features/references/view.h"

#include <algorithm>

#include "git/grants.h"
#include "sys/path.h"

namespace jail::references {
namespace {

constexpr int kMaxLinks = 40;  // As in the kernel.

}  // namespace

View::View(const plan::PartialPlan& plan, bool is_session) {
  const host::HostPaths& paths = plan.paths;
  const policy::Filesystem& files = plan.total.filesystem;
  const auto show = [&](const sys::Resolved& path, const std::string& inside = "") {
    if (path.exists() && paths.planted_link(path) == nullptr)
      add({.path = path, .shown_at = inside});
  };
  add_links(plan.user.home);
  for (const auto& [path, origin] : files.read_if_present) {
    if (is_session || origin.source == "built-in base") show(paths.resolve(path));
  }
  if (!is_session) return;

  if (plan.project) {
    show(plan.project->root);
    for (const auto& grant : git::repository_grants(*plan.project, plan.policy.project_mode.value))
      add(grant);
  }
  for (const auto& path : files.read) show(paths.resolve(path.value));
  for (const auto& path : files.write) show(paths.resolve(path.value));
  for (const auto& grant : plan.total.grants) add(grant);
  for (const auto& name : plan.total.env.paths) {
    for (const auto& path : sys::split(paths.variable(name.value), ':')) {
      if (path.starts_with('/')) show(sys::resolve(path));
    }
  }

  const auto in_home = [&](const std::string& written) -> const std::string& {
    return private_paths_.emplace_back(sys::normalize(plan.user.expand(written, "")));
  };
  const policy::Home& home = plan.total.home;
  for (const auto& path : home.show) show(paths.host_copy(path.value), in_home(path.value));
  for (const auto& path : home.seed)
    entries_[in_home(path.value)] = {Entry::Kind::private_copy, paths.host_copy(path.value).real};
  for (const auto& seed : home.json)
    entries_[in_home(seed.value.path)] = {Entry::Kind::private_copy};
}

void View::add(const host::Grant& grant) {
  entries_[grant.shown_at.empty() ? grant.path.real : grant.shown_at] = {Entry::Kind::bind,
                                                                         grant.path.real};
  if (grant.shown_at.empty()) add_links(grant.path);
}

void View::add_links(const sys::Resolved& path) {
  for (const auto& [link, target] : path.links) {
    entries_.try_emplace(link, Entry{Entry::Kind::link,
                                     sys::normalize(sys::join_path(sys::parent_of(link), target))});
  }
}

View::Lookup View::look_up(std::string inside, const std::string& real) const {
  for (int step = 0; step < kMaxLinks; ++step) {
    inside = sys::normalize(inside);
    std::string top = inside;
    while (top != "/" && !entries_.contains(top)) top = sys::parent_of(top);
    if (top == "/") return {.gap = inside};

    const auto& [kind, target] = entries_.at(top);
    if (target.empty()) return {.arrives = true, .end = inside};
    const std::string next = sys::rebase(inside, top, target);
    if (kind == Entry::Kind::link) {
      inside = next;
      continue;
    }
    const sys::Resolved found = sys::resolve(next);
    if (found.links.empty()) return {.arrives = found.real == real, .end = inside};
    const sys::Link& link = found.links.front();
    if (!sys::is_within(link.path, target)) break;
    const std::string link_inside = sys::rebase(link.path, target, top);
    // The copy of a folder lacks its links.
    if (kind == Entry::Kind::private_copy) return {.gap = inside};
    inside =
        sys::rebase(inside, link_inside, sys::join_path(sys::parent_of(link_inside), link.target));
  }
  return {};
}

bool View::has_private_files_in(const std::string& inside) const {
  return std::ranges::any_of(private_paths_,
                             [&](const std::string& path) { return sys::is_within(path, inside); });
}

}  // namespace jail::references
