#include "features/containers/engine_order.h"

#include "features/containers/closed_files.h"
#include "features/containers/engine_config.h"
#include "features/containers/view_watch.h"
#include "features/credentials/placeholders.h"
#include "features/limits/settings.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::containers {
namespace {

/// The command's rules, with what a container runtime cannot do without. A profile's deny wins.
policy::SyscallRules engine_syscalls(policy::Syscalls calls) {
  for (const char* name :
       {"chroot", "fsconfig", "fsmount", "fsopen", "fspick", "mount", "mount_setattr", "move_mount",
        "open_tree", "pivot_root", "setdomainname", "sethostname", "setns", "umount2"})
    calls.allow.push_back({name, {}});
  policy::SyscallRules rules = policy::syscall_rules(calls);
  std::erase(rules.refused, "keyctl");  // A runtime goes on after ENOSYS, but not after EPERM.
  return rules;
}

EngineFiles files_for(const plan::Plan& plan) {
  const std::vector<plan::Mount>& mounts = plan.spec.mounts;
  EngineFiles files{.covered = visible_sockets(mounts)};
  if (plan.project) files.searched.push_back(plan.paths.project());
  for (const auto* list : {&plan.total.filesystem.read, &plan.total.filesystem.write}) {
    for (const auto& path : *list) files.searched.push_back(plan.paths.resolve(path.value).real);
  }
  files.skipped = policy::without_origins(plan.total.filesystem.search_skip);
  for (const auto& folder : plan.found<EnginePlan>().folders) {
    const plan::Mount* around = plan::enclosing(mounts, folder);
    if (around != nullptr && !around->layer.root.empty()) files.shared.push_back(folder);
  }
  for (const plan::Mount& mount : mounts) {
    if (mount.kind == plan::Mount::Kind::tmpfs && plan::enclosing(mounts, mount.target) == &mount &&
        (mount.target == "/tmp" || mount.target == "/var/tmp"))
      files.shared.push_back(mount.target);
    if (mount.shows_host() && sys::is_within(mount.target, "/run") &&
        !sys::is_within(mount.target, plan::kRunFolder) &&
        !is_in_engine_view(mount.target, files.carried))
      files.carried.push_back(mount.target);
  }
  return files;
}

std::string own_cgroup(const plan::Plan& plan) {
  const std::string& parent = plan.found<limits::Limits>().delegation.folder;
  const std::string folder = parent + "/jail-" + plan.session;
  return !parent.empty() && ::access(folder.c_str(), F_OK) == 0 ? folder : "";
}

}  // namespace

StartEngine engine_order(const supervisor::RunContext& context, const Store& store, int listener) {
  const plan::Plan& plan = *context.current_plan;
  const auto handle = [&](sandbox::Handle which) {
    return ipc::duplicate(context.jail.handle(which).get());
  };
  StartEngine order{};
  order.namespaces.user = handle(sandbox::Handle::user_namespace);
  order.namespaces.mount = handle(sandbox::Handle::mount_namespace);
  order.namespaces.pid = handle(sandbox::Handle::pid_namespace);
  order.namespaces.net = handle(sandbox::Handle::net_namespace);
  order.init = context.jail.pid();
  order.cgroup = own_cgroup(plan);
  order.files = files_for(plan);
  order.files.store = store.path + "/files";
  order.store_lock = ipc::duplicate(store.lock.get());
  order.syscalls = engine_syscalls(plan.total.syscalls);
  order.listener = ipc::duplicate(listener);
  configure_engine(plan.found<EnginePlan>().programs,
                   sys::read_file_at(context.run_folder, credentials::kAllAuthorities).value_or(""),
                   order);
  return order;
}

}  // namespace jail::containers
