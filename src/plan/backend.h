// The interface of a back end: one way to confine a command. Features ask what a back end can do,
// and never which one it is. The supervisor and `jail explain` call it, with a plan that jail has
// made itself. The implementations are in sandbox/.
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
  /// It can hide a file, make one read-only, mount another over it, and add a mount to a running
  /// jail.
  bool mounts = false;
  /// The command has a loopback interface of its own.
  bool own_network = false;
  /// The command has PID and user namespaces of its own, so limits count only its processes.
  bool own_ids = false;
  /// A second jail, such as a service's, can be connected to the session's jail.
  bool side_jails = false;
  /// The command runs on a second kernel. The host's kernel sees neither its system calls nor its
  /// processes, so no helper process can enter its namespaces.
  bool own_kernel = false;
  /// The running processes can be saved, and go on in another jail.
  bool checkpoints = false;
};

class Backend {
 public:
  virtual ~Backend() = default;

  /// The value of --isolation that selects this back end.
  virtual const char* name() const = 0;
  virtual Capabilities can() const = 0;
  /// True if the command could connect to a Unix socket of the host's that lies in a granted
  /// folder.
  virtual bool exposes_sockets() const = 0;

  /// Throws for a core setting that it cannot enforce.
  virtual void check(const policy::Policy& /*policy*/) const {}
  /// Rewrites `spec`, which is written in terms of mounts, into what it will really do.
  virtual void adapt(const Plan& /*plan*/, LaunchSpec& /*spec*/) const {}
  /// Tell the user what this back end does not protect: as rows of `jail explain`, and as a notice
  /// at the start of a run.
  virtual Rows explain(const Plan& /*plan*/) const { return {}; }
  virtual void announce(const Plan& /*plan*/) const {}

  /// Starts the processes of a jail, which then wait for their LaunchSpec.
  virtual std::unique_ptr<sandbox::Jail> make_jail(const sandbox::Inheritance& inherited) const = 0;

  /// Refuses a setting that needs a capability which this back end lacks. Throws "ORIGIN:
  /// --isolation NAME cannot WHAT".
  [[noreturn]] void refuse(const policy::Origin& origin, std::string_view what,
                           std::string_view instead = "do without it") const {
    origin.fail(sys::format("--isolation {} cannot {}", name(), what),
                sys::format("{}, or use full isolation", instead));
  }
};

/// Looks the isolation level up in the table of back ends, sandbox/backends.cpp.
const Backend& backend_for(policy::Isolation isolation);

}  // namespace jail::plan
