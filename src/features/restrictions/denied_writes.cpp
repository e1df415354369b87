#include "features/restrictions/denied_writes.h"

#include <algorithm>

#include "features/restrictions/places.h"
#include "policy/pattern.h"
#include "sys/append.h"
#include "sys/error.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::restrictions {
namespace {

struct DeniedWrite {
  sys::Resolved path;
  sys::Strings lifted;

  bool covers(const std::string& other) const {
    return sys::is_within(other, path.real) && !is_within_any(other, lifted);
  }
};

/// In the plan's findings.
struct DeniedWrites {
  policy::List<DeniedWrite> paths;
  policy::List<std::string> patterns;
  size_t grants = 0;  ///< How many entries filesystem.write had at the start.
};

void guard_new_names(const Place& denial, const plan::PartialPlan& plan, plan::Contribution& out) {
  const std::string& top = denial.top.real;
  sys::Strings roots = {plan.paths.project()};
  for (const auto& path : plan.total.filesystem.write)
    roots.push_back(plan.paths.resolve(path.value).real);
  for (const auto& root : roots) {
    if (root.empty()) continue;
    std::string pattern;
    if (sys::is_within(top, root)) {
      pattern = (top == root ? "" : policy::rooted_pattern(top, root)) + denial.rest;
    } else if (denial.rest.empty() || !sys::is_within(root, top) ||
               !policy::PathPattern(top, denial.rest).may_match_beneath(root)) {
      continue;
    } else if (denial.rest.starts_with("/**/")) {
      pattern = denial.rest.substr(1);
    } else {
      stop(denial.origin(),
           sys::format("{} has a wildcard in a folder above {}", denial.restriction->subject,
                       plan.user.show(root)),
           "write that folder in full");
    }
    if (!pattern.empty()) out.filesystem.guard.push_back({pattern, denial.origin()});
  }
}

/// What was writable in the project stays so where every rule makes an exception.
void make_project_read_only(const DeniedWrites& found, const policy::Origin& origin,
                            plan::PartialPlan& plan, plan::Contribution& out) {
  const bool was_writable = plan.policy.project_mode.value == policy::ProjectMode::write;
  plan.policy.project_mode = {policy::ProjectMode::read, origin};
  for (const auto& [denial, its_origin] : found.paths) {
    for (const auto& path : denial.lifted) {
      const auto covers = [&](const auto& other) { return other.value.covers(path); };
      if (was_writable && sys::is_within(path, plan.paths.project()) &&
          sys::resolve(path).exists() && std::ranges::none_of(found.paths, covers))
        out.filesystem.write.push_back({path, its_origin});
    }
  }
}

}  // namespace

void deny_writes(const AgentLayers& agent, const std::vector<Restriction>& restrictions,
                 plan::PartialPlan& plan, plan::Contribution& out) {
  const auto denials = places_of(agent, restrictions, {Effect::deny_write}, plan.user);
  if (denials.empty()) return;
  const auto exceptions = places_of(agent, restrictions, {Effect::allow_write}, plan.user);
  DeniedWrites& found = out.findings.edit<DeniedWrites>() = plan.found<DeniedWrites>();
  const std::string& project = plan.paths.project();
  const policy::Origin* read_only = nullptr;
  for (const Place& denial : denials) {
    out.set_up.push_back(
        {{"denied write", plan.user.show(denial.top.real) + denial.rest}, denial.origin()});
    if (!denial.rest.empty() || !denial.top.exists()) guard_new_names(denial, plan, out);
    if (!denial.rest.empty()) {
      found.patterns.push_back({denial.pattern(plan.user), denial.origin()});
      continue;
    }
    DeniedWrite write{denial.top, exceptions_to(denial, exceptions)};
    std::erase(write.lifted, denial.top.real);
    if (plan.project && write.covers(project)) read_only = &denial.origin();
    found.paths.push_back({std::move(write), denial.origin()});
  }
  if (read_only != nullptr) make_project_read_only(found, *read_only, plan, out);
}

void complete_denied_writes(const plan::Plan& plan, plan::Additions& out) {
  if (plan.found<DeniedWrites>().paths.empty() && plan.found<DeniedWrites>().patterns.empty())
    return;
  DeniedWrites& found = out.findings.edit<DeniedWrites>() = plan.found<DeniedWrites>();
  found.grants = plan.total.filesystem.write.size();
  const bool has_repository = plan.project && plan.project->repository;
  std::vector<sys::Resolved> writable;
  sys::Strings roots = {plan.paths.project()};
  for (const host::Grant& grant : plan.facts.grants) {
    if (grant.access != host::Access::write || !grant.shown_at.empty()) continue;
    roots.push_back(grant.path.real);
    // The repository of a linked work tree follows the project.
    if (!has_repository || grant.path.real != plan.project->repository->common_dir)
      writable.push_back(grant.path);
  }
  for (const auto& [denial, origin] : found.paths) {
    if (denial.path.exists()) out.read_only.push_back({denial.path, origin});
    for (const auto& path : writable) {
      if (path.real != denial.path.real && denial.covers(path.real))
        out.read_only.push_back({path, origin});
    }
  }
  sys::append(out.read_only, host::HideRules({.hide = found.patterns}, plan.paths).search(roots));
}

void check_write_grant(const plan::PartialPlan& plan) {
  const DeniedWrites& found = plan.found<DeniedWrites>();
  if (found.paths.empty() && found.patterns.empty()) return;
  const policy::Paths& grants = plan.total.filesystem.write;
  for (size_t index = found.grants; index < grants.size(); ++index) {
    const std::string path = plan.paths.resolve(grants[index].value).real;
    const auto refuse = [&](const policy::Origin& origin) {
      throw sys::Error(sys::format("{} cannot be added for writing: {} denies writes there",
                                   plan.user.show(path), origin.source),
                       "start the session again with --write; what is denied then stays read-only");
    };
    for (const auto& [denial, origin] : found.paths) {
      if (denial.covers(path) || sys::is_within(denial.path.real, path)) refuse(origin);
    }
    for (const auto& [pattern, origin] : found.patterns) {
      std::string top = pattern;
      while (policy::has_wildcard(top)) top = sys::parent_of(top);
      top = plan.paths.resolve(top).real;
      if (sys::is_within(path, top) || sys::is_within(top, path)) refuse(origin);
    }
  }
}

}  // namespace jail::restrictions
