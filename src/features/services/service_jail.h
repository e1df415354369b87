// Runs a service in a jail of its own. The session's supervisor starts a second supervisor for it,
// whose standard input is the channel between them, and the two trust each other. The two jails
// share nothing but the service's port.
#pragma once

#include "features/services/settings.h"
#include "sandbox/messages.h"
#include "supervisor/run_context.h"

namespace jail::services {

constexpr const char* kServiceSubcommand = "__service";

/// The first message to the new supervisor: what to run, and what the session forbids.
struct ServiceRun {
  plan::Request request;
  sys::Strings withheld_variables;
  /// The user's variables that the new supervisor could not safely be started with.
  std::vector<policy::Variable> variables;
  uint16_t port;     ///< 0 if the service has none.
  sys::Fd listener;  ///< Listens on that port in the command's jail.
};
struct ServiceStarted {
  std::string session;  ///< The id of the service's own run.
};
/// The service accepts connections on its port.
struct ServiceListens {};

/// The session's end.
using ServiceChannel =
    ipc::Channel<std::variant<ServiceRun, sandbox::order::Freeze, sandbox::order::Stop>,
                 std::variant<ServiceStarted, ServiceListens>>;

/// Throws if the service cannot have a jail of its own in this session. Returns a socket that
/// listens on its port in the command's jail, if it has a port.
sys::Fd prepare_own_jail(const supervisor::RunContext& context,
                         const policy::Sourced<Service>& entry);

struct ServiceCommand {
  sys::Strings argv;
  sys::Environment environment;  ///< The new supervisor's.
};
/// Throws if the service does not see the project, and yet the command could choose what it runs.
ServiceCommand command_of(const plan::Plan& plan, const policy::Sourced<Service>& entry);

/// `listener` is what prepare_own_jail() returned, and is copied.
ServiceRun service_run(const plan::Plan& plan, const Service& service, const sys::Strings& argv,
                       const sys::Fd& listener);

/// The main function of the service's supervisor.
[[noreturn]] void serve_service(const sandbox::Inheritance& inherited);

}  // namespace jail::services
