#include "workspace/git/grants.h"

namespace jail::workspace::git {

std::vector<policy::Grant> repository_grants(const Project& project, policy::ProjectMode mode) {
  if (!project.repository) return {};
  const std::string& common = project.repository->common_dir;
  const auto access =
      mode == policy::ProjectMode::read ? policy::Access::read : policy::Access::write;
  std::vector<policy::Grant> grants = {{sys::resolve(common), access, {"the repository"}}};
  // git takes a work tree whose .git file it cannot see for deleted, and prunes its record.
  for (const auto& pointer : work_tree_pointers(common)) {
    if (pointer != project.root.real + "/.git")
      grants.push_back({sys::resolve(pointer), policy::Access::read, {"the repository"}});
  }
  return grants;
}

}  // namespace jail::workspace::git
