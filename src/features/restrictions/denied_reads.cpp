#include "features/restrictions/denied_reads.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>

#include "features/references/follower.h"
#include "features/restrictions/places.h"
#include "host/program.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::restrictions {
namespace {

/// In the plan's findings.
struct DeniedReads {
  policy::List<std::string> patterns;
  sys::Strings needed;
  /// Denied paths that lead out of a writable folder by a link.
  policy::List<sys::Resolved> linked;
};

/// What the agent reads outside its own sandbox. To hide its settings or hooks would lose the
/// restrictions in them.
sys::Strings needed_by_agent(const AgentLayers& agent, const plan::PartialPlan& plan) {
  sys::Strings needed;
  const auto add = [&](const sys::Resolved& path) {
    if (path.exists()) needed.push_back(path.real);
  };
  for (const Layer& layer : agent.layers) {
    if (!layer.file.empty()) needed.push_back(layer.file);
    if (layer.source.is_in_project() && layer.source.file.find('/') != std::string::npos)
      add(sys::resolve(sys::parent_of(sys::join_path(layer.base, layer.source.file))));
  }
  const policy::Home& home = plan.total.home;
  for (const auto& path : home.show) add(plan.paths.host_copy(path.value));
  for (const auto& path : home.seed) add(plan.paths.host_copy(path.value));
  for (const auto& seed : home.json) add(plan.paths.host_copy(seed.value.path));
  const std::string program = host::find_program(plan.user, agent.sandbox.name, agent.directory);
  for (const auto& grant : host::program_grants(plan.paths, program)) add(grant.path);
  return needed;
}

/// Hides `path`, apart from what `kept` has at or beneath it.
void hide_except(const std::string& path, const sys::Strings& kept, const policy::Origin& origin,
                 const host::User& user, policy::List<std::string>& out) {
  if (sys::contains(kept, path)) return;
  if (std::ranges::none_of(kept, [&](const auto& one) { return sys::is_within(one, path); })) {
    out.push_back({Place{{path}}.pattern(user), origin});
    return;
  }
  for (const auto& entry : sys::list_directory(AT_FDCWD, path)) {
    if (entry.type != DT_LNK)
      hide_except(sys::join_path(path, entry.name), kept, origin, user, out);
  }
}

/// For a denied folder that holds the home or the project. It hides only the user's own grants
/// there, as the agent needs those of the built-in profiles.
void hide_grants(const Place& denial, const sys::Strings& lifted, sys::Strings kept,
                 const plan::PartialPlan& plan, policy::List<std::string>& out) {
  const policy::Filesystem& files = plan.policy.rules.filesystem;
  if (plan.project) kept.push_back(plan.paths.project());
  for (const auto* list : {&files.read, &files.read_if_present, &files.write}) {
    for (const auto& [written, origin] : *list) {
      if (origin.source.starts_with("built-in ")) continue;
      std::string path = plan.paths.resolve(written).real;
      if (!path.empty() && sys::is_within(denial.top.real, path)) path = denial.top.real;
      if (sys::is_within(path, denial.top.real) && !is_within_any(path, lifted) &&
          !(plan.project && sys::is_within(path, plan.paths.project())))
        hide_except(path, kept, denial.origin(), plan.user, out);
    }
  }
}

}  // namespace

void deny_reads(const AgentLayers& agent, const std::vector<Restriction>& restrictions,
                const plan::PartialPlan& plan, plan::Contribution& out) {
  const auto denials = places_of(agent, restrictions, {Effect::deny_read}, plan.user);
  if (denials.empty()) return;
  const auto exceptions =
      places_of(agent, restrictions, {Effect::allow_read, Effect::allow_write}, plan.user);
  DeniedReads& found = out.findings.edit<DeniedReads>() = plan.found<DeniedReads>();
  sys::append(found.needed, needed_by_agent(agent, plan));
  const std::string& project = plan.paths.project();
  for (const Place& denial : denials) {
    const std::string& path = denial.top.real;
    const std::string shown = plan.user.show(path) + denial.rest;
    plan::SetUpItem item{"denied read", shown};
    sys::Strings lifted = exceptions_to(denial, exceptions);
    const bool is_wide = sys::is_within(plan.user.home.real, path) ||
                         (plan.project && path != project && sys::is_within(project, path));
    if (!is_wide) std::erase(lifted, path);
    sys::Strings kept = found.needed;
    sys::append(kept, lifted);
    if (plan.paths.planted_link(denial.top) != nullptr) {
      found.linked.push_back({denial.top, denial.origin()});
    } else if (!denial.rest.empty()) {
      out.filesystem.hide.push_back({denial.pattern(plan.user), denial.origin()});
    } else if (is_wide) {
      hide_grants(denial, lifted, kept, plan, out.filesystem.hide);
    } else {
      hide_except(path, kept, denial.origin(), plan.user, out.filesystem.hide);
      const auto needed = std::ranges::find_if(
          found.needed, [&](const auto& one) { return sys::is_within(one, path); });
      if (needed != found.needed.end()) {
        item.reason = sys::format(
            "{} needs its own files there, such as {}, so its commands can read the jail's view of "
            "those",
            agent.sandbox.name, plan.user.show(*needed));
      }
    }
    out.set_up.push_back({std::move(item), denial.origin()});
  }
  sys::append(found.patterns, out.filesystem.hide);
}

void complete_denied_reads(const plan::Plan& plan, plan::Additions& out) {
  const DeniedReads& found = plan.found<DeniedReads>();
  if (found.patterns.empty() && found.linked.empty()) return;
  const host::HideRules rules({.hide = found.patterns}, plan.paths);
  sys::Strings needed = found.needed;
  sys::append(needed, policy::without_origins(plan.found<references::FollowedPaths>().required));
  for (const auto& path : needed) {
    if (const policy::Origin* origin = rules.reason(path, sys::resolve(path).is_directory())) {
      stop(*origin, sys::format("a rule hides {}, which the agent needs", plan.user.show(path)),
           "make the rule narrower");
    }
  }
  sys::Strings visible = {plan.paths.project()};
  for (const host::Grant& grant : plan.facts.grants) {
    visible.push_back(grant.path.real);
    if (rules.reason(grant.path.real, grant.path.is_directory()) != nullptr)
      out.withdrawn.push_back(grant.shown_at.empty() ? grant.path.real : grant.shown_at);
  }
  if (!plan.total.filesystem.unhide.empty()) sys::append(out.hidden, rules.search(visible));

  // With a link at a denied name, one run could hide the user's hooks from the next.
  policy::List<sys::Resolved> targets = found.linked;
  for (const auto& hidden : plan.facts.hidden) {
    const auto is_its_rule = [&](auto& rule) { return rule.origin.source == hidden.origin.source; };
    if (!hidden.value.links.empty() && std::ranges::any_of(found.patterns, is_its_rule))
      targets.push_back(hidden);
  }
  for (const auto& [target, origin] : targets) {
    const std::string& real = target.real;
    const auto overlaps = [&](const std::string& path) {
      return !path.empty() && (sys::is_within(real, path) || sys::is_within(path, real));
    };
    const sys::Link* link = plan.paths.planted_link(target);
    if (std::ranges::any_of(link != nullptr ? visible : needed, overlaps)) {
      stop(origin,
           sys::format("the denied path {} is a link to {}, which the jail is shown",
                       plan.user.show(target.links.back().path), plan.user.show(real)),
           "remove the link, or deny its target in its place");
    }
  }
}

}  // namespace jail::restrictions
