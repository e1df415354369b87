#include "host/relocation.h"

#include "host/project.h"
#include "host/state.h"
#include "sys/path.h"

namespace jail::host {

Relocation::Relocation(const User& user, const std::string& project, sys::Strings stored_roots) {
  if (project.empty()) return;
  const sys::Strings own_paths = paths_of_project(user, project);
  const bool has_roots = !stored_roots.empty();
  if (!has_roots) stored_roots = {own_paths.front()};
  if (stored_roots[0] != project && sys::contains(own_paths, stored_roots[0]))
    moves_.emplace_back(stored_roots[0], project);

  // A linked work tree's repository can be renamed by itself.
  Project today{.root = {project}};
  today.repository = repository_of(project);
  const std::string main = today.identity();
  if (main == project) return;
  const std::string& common_dir = today.repository->common_dir;
  for (const auto& former : paths_of_project(user, main)) {
    const std::string then = sys::rebase(common_dir, main, former);
    if (then != common_dir && (!has_roots || sys::contains(stored_roots, then)))
      moves_.emplace_back(then, common_dir);
    if (!has_roots) break;
  }
}

std::string Relocation::operator()(const std::string& path) const {
  for (const auto& [from, to] : moves_) {
    if (sys::is_within(path, from)) return sys::rebase(path, from, to);
  }
  return path;
}

}  // namespace jail::host
