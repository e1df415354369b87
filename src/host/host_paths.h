#pragma once

#include <memory>
#include <optional>
#include <string>

#include "host/project.h"
#include "host/user.h"
#include "policy/rules.h"

namespace jail::host {

/// Turns a policy's paths into the host's, and knows where a jailed command could have written.
class HostPaths {
 public:
  HostPaths(const User& user, const std::optional<Project>& project, const policy::Rules& rules);

  /// Takes the variables, relocations and writable folders of `rules` in place of the earlier ones.
  void follow(const policy::Rules& rules);

  /// Counts these real paths as writable too, because another jail can write them.
  void distrust(const sys::Strings& places);

  const User& user() const { return *user_; }
  /// The project's root, or "".
  const std::string& project() const { return project_; }

  /// A variable's value from env.set, or else the host's.
  std::string variable(const std::string& name) const;

  /// A profile's path, resolved. Missing if it starts with a variable that is not set.
  sys::Resolved resolve(const std::string& written) const;
  /// The host's copy of a path in the home, by way of home.relocated.
  sys::Resolved host_copy(const std::string& written) const;

  const sys::Strings& writable() const { return writable_; }
  bool is_writable(const std::string& real_path) const;
  /// True if a jailed command could have written `path`, or a link on the way to it.
  bool is_tainted(const sys::Resolved& path) const;
  /// The first link by which `path` leaves a writable place, or null. Such a link may have been
  /// left by an earlier run, so it must grant nothing.
  const sys::Link* planted_link(const sys::Resolved& path) const;

 private:
  std::shared_ptr<const User> user_;
  std::string project_;
  policy::List<policy::Variable> variables_;
  policy::List<policy::Relocation> relocated_;
  sys::Strings always_writable_;
  sys::Strings writable_;
};

}  // namespace jail::host
