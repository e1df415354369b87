#include "git/grants.h"

namespace jail::git {

std::vector<host::Grant> repository_grants(const host::Project& project, policy::ProjectMode mode) {
  if (!project.repository) return {};
  const std::string& common = project.repository->common_dir;
  const auto access = mode == policy::ProjectMode::read ? host::Access::read : host::Access::write;
  std::vector<host::Grant> grants = {{sys::resolve(common), access, {"the repository"}}};
  // If git cannot see a work tree's .git file, it takes the work tree for deleted and prunes its
  // record.
  for (const auto& pointer : host::work_tree_pointers(common)) {
    if (pointer != project.root.real + "/.git")
      grants.push_back({sys::resolve(pointer), host::Access::read, {"the repository"}});
  }
  return grants;
}

}  // namespace jail::git
