// Resolves a policy's paths on the host, and knows where a jailed command could have written. It
// runs in the supervisor and in subcommands outside the jail, which ask it whether a file or a
// symlink on the way to it can be trusted.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "host/project.h"
#include "host/user.h"
#include "policy/rules.h"

namespace jail::host {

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

  /// A variable's value from env.set, or else from the user's environment.
  std::string variable(const std::string& name) const;

  /// A profile's path, resolved. Missing if it starts with a variable that is not set.
  sys::Resolved resolve(const std::string& written) const;
  /// Resolves a path in the home to where the user really keeps that file, following
  /// home.relocated.
  sys::Resolved host_copy(const std::string& written) const;

  const sys::Strings& writable() const { return writable_; }
  bool is_writable(const std::string& real_path) const;
  /// True if a jailed command could have written `path`, or a link on the way to it.
  bool is_tainted(const sys::Resolved& path) const;
  /// The first symlink by which `path` leaves a folder that a command can write, or null. An
  /// earlier run may have planted such a symlink, so it must grant nothing.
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
