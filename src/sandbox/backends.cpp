// Maps an isolation level to its back end, and makes the Jail of a run. It runs in the supervisor,
// and its input is trusted.
#include "sandbox/gvisor/backend.h"
#include "sandbox/jail.h"
#include "sandbox/landlock_only/backend.h"
#include "sandbox/namespaces/backend.h"

namespace jail {

const plan::Backend& plan::backend_for(policy::Isolation isolation) {
  switch (isolation) {
    case policy::Isolation::landlock:
      return sandbox::landlock_only_backend();
    case policy::Isolation::gvisor:
      return sandbox::gvisor::backend();
    case policy::Isolation::full:
      break;
  }
  return sandbox::namespace_backend();
}

sandbox::Launcher::Launcher(const Inheritance& inherited)
    : inherited_(inherited), early_(namespace_backend().make_jail(inherited)) {}

std::unique_ptr<sandbox::Jail> sandbox::Launcher::jail_of(const plan::Backend& backend) {
  if (&backend == &namespace_backend()) return std::move(early_);
  // gVisor's bridge lives for the whole run, so it uses the init that was cloned before any secret
  // was read.
  if (&backend == &gvisor::backend()) return gvisor::take_over(*early_, inherited_);
  early_.reset();
  return backend.make_jail(inherited_);
}

}  // namespace jail
