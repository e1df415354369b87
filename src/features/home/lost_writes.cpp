#include "features/home/lost_writes.h"

#include <dirent.h>
#include <algorithm>

#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::home {
LostWrites::LostWrites(const supervisor::RunContext& context, sys::Fd parent)
    : context_(context), plan_(context.plan), parent_(std::move(parent)), before_(list()) {}

sys::Strings LostWrites::list() const {
  sys::Strings names;
  if (!parent_) return names;
  const bool in_home = sys::is_within(plan_.spec.private_parent, plan_.user.home.real);
  for (const auto& entry : sys::list_directory(parent_.get())) {
    const std::string path = sys::join_path(plan_.spec.private_parent, entry.name);
    if (entry.name.starts_with('.') || sys::is_within(plan_.user.home.real, path)) continue;
    // In /tmp, report only folders that others can access. Files and private folders there are
    // programs' temporary ones.
    const auto info = sys::stat_at(parent_.get(), entry.name);
    if (in_home || (entry.type == DT_DIR && info && (info->st_mode & 077) != 0))
      names.push_back(entry.name);
  }
  return names;
}

void LostWrites::finish(supervisor::Outcome& /*outcome*/) {
  if (plan_.is_quiet()) return;
  const std::string& parent = plan_.spec.private_parent;
  sys::Strings made;
  for (const auto& name : list()) {
    const std::string path = sys::join_path(parent, name);
    // Jail itself makes the mount point for a path that is granted during the run.
    const auto is_mounted_there = [&](const plan::Mount& mount) {
      return sys::is_within(mount.target, path);
    };
    if (!sys::contains(before_, name) &&
        std::ranges::none_of(context_.current_plan->spec.mounts, is_mounted_there))
      made.push_back(plan_.user.show(path));
  }
  if (made.empty()) return;
  const plan::Facts& facts = plan_.facts;
  const bool kept = !facts.home_store.empty() && sys::is_within(parent, plan_.user.home.real);
  terminal::print_notice(
      terminal::Tone::notice,
      sys::format("made beside the project, and so only inside the jail: {}",
                  terminal::abridged_list(made)),
      {kept ? "it is kept in " +
                  plan_.user.show(sys::rebase(parent, plan_.user.home.real, facts.home_store))
            : "it is gone with the jail; grant a folder for such work with --write"});
}

}  // namespace jail::home
