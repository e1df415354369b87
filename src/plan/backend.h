// The interface of a back end: one way to confine a command. Features ask what a back end can do,
// and never which one it is. The implementations are in sandbox/.
#pragma once

#include <memory>

#include "plan/explanation.h"
#include "policy/policy.h"
#include "sys/format.h"

namespace jail::sandbox {
class Jail;
struct Inheritance;
}  // namespace jail::sandbox

namespace jail::plan {

struct LaunchSpec;
struct Plan;

struct Capabilities {
  /// It can hide a file, make one read-only, put something in its place, and add a mount later.
  bool mounts = false;
  /// The command has a loopback interface of its own.
  bool own_network = false;
  /// The command has process and user ids of its own, so limits count only its processes.
  bool own_ids = false;
  /// One such jail can be connected to another.
  bool side_jails = false;
};

class Backend {
 public:
  virtual ~Backend() = default;

  /// As --isolation takes it.
  virtual const char* name() const = 0;
  virtual Capabilities can() const = 0;
  /// True if the command could connect to a Unix socket of the host's that a grant shows.
  virtual bool exposes_sockets() const = 0;

  /// Throws for a core setting that it cannot enforce.
  virtual void check(const policy::Policy& /*policy*/) const {}
  /// Rewrites `spec`, which is written in terms of mounts, into what it will really do.
  virtual void adapt(const Plan& /*plan*/, LaunchSpec& /*spec*/) const {}
  /// What it does not protect: as rows of `jail explain`, and as a notice at the start.
  virtual Rows explain(const Plan& /*plan*/) const { return {}; }
  virtual void announce(const Plan& /*plan*/) const {}

  /// Starts the processes of a jail, which then wait for their LaunchSpec.
  virtual std::unique_ptr<sandbox::Jail> make_jail(const sandbox::Inheritance& inherited) const = 0;

  /// For a setting that needs a capability which it lacks. Throws
  /// "ORIGIN: --isolation NAME cannot WHAT".
  [[noreturn]] void refuse(const policy::Origin& origin, std::string_view what,
                           std::string_view instead = "do without it") const {
    origin.fail(sys::format("--isolation {} cannot {}", name(), what),
                sys::format("{}, or use full isolation", instead));
  }
};

/// Looks the level up in the table of back ends, sandbox/backends.cpp.
const Backend& backend_for(policy::Isolation isolation);

}  // namespace jail::plan
