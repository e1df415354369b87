#include "plan/live_grant.h"

#include <set>
#include <utility>

#include "feature_table.h"
#include "plan/probe_host.h"
#include "policy/org/ceiling.h"
#include "sys/append.h"
#include "sys/error.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::plan {
namespace {

using Kind = Mount::Kind;

/// The LaunchSpec that the session would have had if it had started with all that `wider` grants.
LaunchSpec spec_at_start(Plan wider) {
  Facts facts = probe_host(wider);
  sys::append(facts.read_only, wider.facts.read_only);
  facts.masked = wider.facts.masked;
  wider.facts = std::move(facts);
  return make_spec(wider);
}

/// True if the project is read-only or a draft, and `path` overlaps it or its repository.
bool overlaps_unwritable_project(const Plan& plan, const std::string& path) {
  if (!plan.project || plan.policy.project_mode.value == policy::ProjectMode::write) return false;
  const auto overlaps = [&](const std::string& folder) {
    return sys::is_within(path, folder) || sys::is_within(folder, path);
  };
  const auto& repository = plan.project->repository;
  return overlaps(plan.project->root.real) || (repository && overlaps(repository->common_dir));
}

bool grants_access(const Mount* mount, bool writable) {
  return mount != nullptr && mount->shows_host() && !mount->is_system &&
         (mount->writable || !writable);
}

/// The reason why adding one mount at `path` would differ from starting with that grant, or null.
/// `now` is the running jail's spec, and `then` is what spec_at_start() gives.
const char* obstacle(const LaunchSpec& now, const LaunchSpec& then, const std::string& path) {
  const Mount* outer = enclosing(now.mounts, path);
  if (outer != nullptr && outer->is_system) return "the system layer lies there";
  if (outer != nullptr && outer->shows_host()) return "it is mounted read-only";
  for (const LaunchSpec* spec : {&now, &then}) {
    for (const auto& mount : spec->mounts) {
      if (sys::is_within(mount.target, path) && (spec == &now || mount.target != path))
        return "it contains paths that are hidden, protected or granted separately";
    }
  }
  for (const auto& pinned : then.pinned) {
    if (sys::is_within(pinned, path)) return "a protected path is reached through it";
  }
  if (outer == nullptr || !outer->writable ||
      (outer->kind != Kind::home && outer->kind != Kind::tmpfs))
    return "the kernel's rules for that part of the tree were fixed at the start";
  return nullptr;
}

/// Takes the masks of the secret files in `folder` out of `spec`.
std::vector<Mount> take_secret_masks(const Plan& plan, const std::string& folder,
                                     LaunchSpec& spec) {
  std::set<std::string> secret;
  for (const auto& file : plan.total.hidden_files) secret.insert(sys::resolve(file.value).real);
  std::vector<Mount> masks;
  for (Mount& mount : std::exchange(spec.mounts, {})) {
    const bool is_taken = mount.kind == Kind::hide && secret.contains(mount.target) &&
                          sys::is_within(mount.target, folder);
    (is_taken ? masks : spec.mounts).push_back(std::move(mount));
  }
  return masks;
}

/// The bind mount for a grant, and then the masks within it. Empty if none is needed.
std::vector<Mount> mounts_for(const Plan& plan, const Plan& wider, const std::string& path,
                              bool writable) {
  const std::string restart = sys::format("start it again with --{} {}",
                                          writable ? "write" : "read", sys::shell_quote(path));
  if (!plan.backend->can().mounts) {
    throw sys::Error(sys::format("with --isolation {}, no path can be added to a running jail",
                                 plan.backend->name()),
                     restart);
  }
  const std::string real = sys::resolve(path).real;
  if (writable && overlaps_unwritable_project(plan, real)) {
    throw sys::Error(
        sys::format("{} cannot be written: this session does not write to the project", path),
        "start it again without --read-only or --draft");
  }
  LaunchSpec then = spec_at_start(wider);
  const Mount* wanted = enclosing(then.mounts, real);
  if (!grants_access(wanted, writable)) {
    throw sys::Error(sys::format("{} is hidden or protected, which no grant changes", path),
                     "see: jail why " + sys::shell_quote(path));
  }
  if (grants_access(enclosing(plan.spec.mounts, real), writable)) return {};
  std::vector<Mount> mounts = {*wanted};
  // In a writable folder, a mask would also need the folders above it pinned.
  if (!writable) sys::append(mounts, take_secret_masks(wider, real, then));
  const char* reason =
      mounts.front().target == real ? obstacle(plan.spec, then, real) : "it has moved";
  if (writable && !plan.total.monitors_writes)
    reason = "without the write monitor, its writes could not be guarded";
  if (reason != nullptr)
    throw sys::Error(sys::format("{} cannot be added to a running jail: {}", path, reason),
                     restart);
  return mounts;
}

void erase_published(Plan& plan, uint16_t host_port) {
  std::erase_if(plan.total.network.publish,
                [&](const auto& known) { return known.value.host_port == host_port; });
}

}  // namespace

Widened with_grant(const Plan& plan, const policy::Item& item) {
  policy::check_grant(plan.policy, item);
  policy::Policy grant;
  policy::apply(item, grant);
  const auto wider = std::make_shared<Plan>(plan);
  for (const auto& port : grant.rules.network.publish)
    erase_published(*wider, port.value.host_port);
  add_within_ceiling(*wider, {grant.rules});

  const policy::Filesystem& paths = grant.rules.filesystem;
  if (paths.read.empty() && paths.write.empty()) return {wider};
  for (const Feature* feature : features()) {
    if (feature->contribute_to_grant != nullptr)
      add_within_ceiling(*wider, feature->contribute_to_grant(*wider));
  }
  const auto mounts = mounts_for(plan, *wider, item.value.text, !paths.write.empty());
  sys::append(wider->spec.mounts, mounts);
  Widened widened{wider};
  for (const Mount& mount : mounts) {
    if (mount.is_mask()) {
      widened.hidden.push_back(mount.target);
    } else {
      widened.mount = mount;
    }
  }
  return widened;
}

std::shared_ptr<const Plan> without_published(const Plan& plan, uint16_t host_port) {
  const auto narrower = std::make_shared<Plan>(plan);
  erase_published(*narrower, host_port);
  return narrower;
}

}  // namespace jail::plan
