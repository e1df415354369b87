#include "features/approvals/grants.h"
#include "plan/probe_host.h"
#include "policy/org/ceiling.h"
#include "sandbox/landlock.h"
#include "sandbox/namespaces/live_mount.h"
#include "supervisor/session/session.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::approvals {
namespace {

using Kind = plan::Mount::Kind;

/// What the session would have had, had it started with `item`.
plan::LaunchSpec plan_with(const plan::Plan& plan, const policy::Item& item) {
  policy::Policy wider = plan.policy;
  policy::apply(item, wider);
  const host::HostPaths paths(plan.user, plan.project, wider);
  plan::Facts facts =
      plan::probe_host({wider, plan.project, paths, plan.hide, plan.secrets.hidden(),
                        plan.request.argv, sandbox::landlock_abi() >= sandbox::kAbiGuardsSockets});
  facts.private_copies = plan.facts.private_copies;
  facts.read_only.insert(facts.read_only.end(), plan.facts.read_only.begin(),
                         plan.facts.read_only.end());
  return plan::make_spec(wider, facts);
}

/// True if the project is read-only or a draft, and `path` overlaps it or its repository.
bool spares_project(const plan::Plan& plan, const std::string& path) {
  if (!plan.project || plan.policy.filesystem.project.value == policy::ProjectMode::write)
    return false;
  const auto overlaps = [&](const std::string& folder) {
    return sys::is_within(path, folder) || sys::is_within(folder, path);
  };
  const auto& repository = plan.project->repository;
  return overlaps(plan.project->root.real) || (repository && overlaps(repository->common_dir));
}

bool gives(const plan::Mount* mount, bool writable) {
  return mount != nullptr && mount->shows_host() && (mount->writable || !writable);
}

/// Why one more mount at `path` would not do what a start with that grant does; or null.
const char* obstacle(const plan::LaunchSpec& now, const plan::LaunchSpec& then,
                     const std::string& path) {
  const plan::Mount* outer = plan::enclosing(now.mounts, path);
  if (outer != nullptr && outer->shows_host()) return "it is mounted read-only";
  for (const plan::LaunchSpec* spec : {&now, &then}) {
    for (const auto& mount : spec->mounts) {
      if (sys::is_within(mount.target, path) && (spec == &now || mount.target != path))
        return "it holds paths that are hidden, protected or granted by themselves";
    }
  }
  for (const auto& pinned : then.pinned) {
    if (sys::is_within(pinned, path)) return "it holds the way to a protected path";
  }
  if (outer == nullptr || !outer->writable ||
      (outer->kind != Kind::home && outer->kind != Kind::tmpfs))
    return "the kernel's rules for that part of the tree were fixed at the start";
  return nullptr;
}

}  // namespace

void grant_path(supervisor::Session& session, const std::string& path, bool writable) {
  if (!path.starts_with('/') || path.find('\0') != std::string::npos)
    throw sys::Error("the path must be absolute");
  plan::Plan& plan = session.plan;
  const char* kind = writable ? "write" : "read";
  const policy::Item item =
      policy::option_item(sys::format("filesystem.{}", kind), "jail allow", path);
  policy::check_grant(plan.policy, item);
  if (plan.spec.is_landlock()) {
    throw sys::Error("with --isolation landlock, no path can be added to a running jail",
                     sys::format("start it again with --{} {}", kind, sys::shell_quote(path)));
  }
  const std::string real = sys::resolve(path).real;
  if (writable && spares_project(plan, real)) {
    throw sys::Error(
        sys::format("{} cannot be written: this session leaves the project as it is", path),
        "start it again without --read-only or --draft");
  }
  const plan::LaunchSpec then = plan_with(plan, item);
  const plan::Mount* wanted = plan::enclosing(then.mounts, real);
  if (!gives(wanted, writable)) {
    throw sys::Error(sys::format("{} is hidden or protected, which no grant changes", path),
                     "see: jail why " + sys::shell_quote(path));
  }
  if (gives(plan::enclosing(plan.spec.mounts, real), writable)) return;
  const char* reason = wanted->target == real ? obstacle(plan.spec, then, real) : "it has moved";
  if (reason != nullptr) {
    throw sys::Error(sys::format("{} cannot be added to a running jail: {}", path, reason),
                     sys::format("start it again with --{} {}", kind, sys::shell_quote(path)));
  }
  session.record_grant(kind, real, "allow", "session");
  sandbox::add_live_mount(*wanted, plan.spec.ids, session.user_namespace.get(),
                          session.mount_namespace.get());
  plan.spec.mounts.push_back(*wanted);
  policy::apply(item, plan.policy);
  // It has to know all that the command can write, and others hold references to it.
  std::destroy_at(&plan.paths);
  std::construct_at(&plan.paths, plan.user, plan.project, plan.policy);
}

}  // namespace jail::approvals
