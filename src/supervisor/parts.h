#pragma once

#include <memory>
#include <string>
#include <vector>

#include "supervisor/run_context.h"

/// Each part of the supervisor has up to three entry points:
///   prepare  completes the policy before the plan is made; it changes nothing and runs nothing
///   explain  gives its rows in `jail explain`
///   start    returns the running Part, or null if this run has no use for it
namespace jail::supervisor {

/// One thing that the run gets or is refused, and the line that says so.
struct Explained {
  std::string kind;
  std::string subject;
  std::string origin;
};
using Explanation = std::vector<Explained>;

/// For a part that provides stand-ins beside policy::kOwnBinary: puts that folder first on PATH.
void put_own_programs_first(policy::Policy& policy, const host::HostPaths& paths,
                            const policy::Origin& origin);

}  // namespace jail::supervisor

namespace jail::sandbox {
void prepare_landlock(policy::Policy& policy, const host::HostPaths& paths);
supervisor::Explanation explain_isolation(const plan::Plan& plan);
}  // namespace jail::sandbox

namespace jail::credentials {
void prepare_broker(policy::Policy& policy, const host::HostPaths& paths);
supervisor::Explanation explain_broker(const plan::Plan& plan);
std::unique_ptr<supervisor::RunningFeature> start_broker(const supervisor::RunContext& context);
}  // namespace jail::credentials

namespace jail::ssh {
void prepare_ssh(policy::Policy& policy, const host::HostPaths& paths);
void prepare_ssh_client(policy::Policy& policy, const host::HostPaths& paths);
supervisor::Explanation explain_ssh(const plan::Plan& plan);
std::unique_ptr<supervisor::RunningFeature> start_ssh(const supervisor::RunContext& context);
}  // namespace jail::ssh

namespace jail::limits {
void prepare_limits(policy::Policy& policy, const host::HostPaths& paths);
supervisor::Explanation explain_limits(const plan::Plan& plan);
std::unique_ptr<supervisor::RunningFeature> start_limits(const supervisor::RunContext& context);
}  // namespace jail::limits

namespace jail::login {
void prepare_login(policy::Policy& policy, const host::HostPaths& paths);
supervisor::Explanation explain_login(const plan::Plan& plan);
std::unique_ptr<supervisor::RunningFeature> start_login(const supervisor::RunContext& context);
}  // namespace jail::login

namespace jail::services {
void withhold_service_variables(plan::Plan& plan);
supervisor::Explanation explain_beside(const plan::Plan& plan);
}  // namespace jail::services

namespace jail::explain {
std::unique_ptr<supervisor::RunningFeature> start_why(const supervisor::RunContext& context);
std::unique_ptr<supervisor::RunningFeature> start_learning(const supervisor::RunContext& context);
}  // namespace jail::explain
