#include "host/host_paths.h"

#include <algorithm>
#include <cerrno>

#include "sys/append.h"
#include "sys/path.h"

namespace jail::host {

HostPaths::HostPaths(const User& user, const std::optional<Project>& project,
                     const policy::Rules& rules)
    : user_(std::make_shared<User>(user)), project_(project ? project->root.real : "") {
  // A project that is read-only now may have been writable in the last run.
  always_writable_ = {project_, sys::resolve(user.state).real};
  if (project && project->repository) always_writable_.push_back(project->repository->common_dir);
  follow(rules);
}

void HostPaths::follow(const policy::Rules& rules) {
  variables_ = rules.env.set;
  relocated_ = rules.home.relocated;
  writable_ = always_writable_;
  for (const auto& path : rules.filesystem.write) writable_.push_back(resolve(path.value).real);
}

void HostPaths::distrust(const sys::Strings& places) {
  sys::append(always_writable_, places);
  sys::append(writable_, places);
}

std::string HostPaths::variable(const std::string& name) const {
  std::string value = sys::value_of(user_->environment, name);
  for (const auto& entry : variables_) {
    if (entry.value.name == name) value = entry.value.value;
  }
  return value;
}

sys::Resolved HostPaths::resolve(const std::string& written) const {
  const std::string path = user_->expand(written, project_);
  return path.empty() ? sys::Resolved{.error = ENOENT} : sys::resolve(path);
}

sys::Resolved HostPaths::host_copy(const std::string& written) const {
  const policy::Relocation* best = nullptr;
  for (const auto& [move, origin] : relocated_) {
    const bool applies =
        sys::is_within(written, move.inside) && !user_->expand(move.host, "").empty();
    if (applies && (best == nullptr || move.inside.size() >= best->inside.size())) best = &move;
  }
  return resolve(best == nullptr ? written : sys::rebase(written, best->inside, best->host));
}

bool HostPaths::is_writable(const std::string& real_path) const {
  return std::any_of(writable_.begin(), writable_.end(),
                     [&](const auto& place) { return sys::is_within(real_path, place); });
}

bool HostPaths::is_tainted(const sys::Resolved& path) const {
  return is_writable(path.real) ||
         std::any_of(path.links.begin(), path.links.end(),
                     [&](const sys::Link& link) { return is_writable(link.path); });
}

const sys::Link* HostPaths::planted_link(const sys::Resolved& path) const {
  for (const auto& link : path.links) {
    for (const auto& place : writable_) {
      if (sys::is_within(link.path, place) && !sys::is_within(path.real, place)) return &link;
    }
  }
  return nullptr;
}

}  // namespace jail::host
