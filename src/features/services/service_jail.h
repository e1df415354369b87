#pragma once

#include "features/services/settings.h"
#include "sandbox/channel.h"
#include "supervisor/run_context.h"

/// A service that is apart. Its supervisor is jail again, run by the session's with a channel for
/// its standard input. The two jails share nothing but the service's port.
namespace jail::services {

constexpr const char* kServiceSubcommand = "__service";

/// Throws if the service cannot be kept apart in this session. Returns a socket that listens on its
/// port in the command's jail, if it has a port.
sys::Fd prepare_own_jail(const supervisor::RunContext& context,
                         const policy::Sourced<Service>& entry);

struct ServiceCommand {
  sys::Strings argv;
  sys::Environment environment;  ///< The new supervisor's.
};
/// Throws if the service does not see the project, and yet the command could choose what it runs.
ServiceCommand command_of(const plan::Plan& plan, const policy::Sourced<Service>& entry);

/// Tells the new supervisor what to run, and what the session forbids. It answers with an `order`
/// that holds the id of its run, and then with `ready`.
void send_service(const sandbox::Channel& supervisor, const plan::Plan& plan,
                  const Service& service, const sys::Strings& argv, int listener);

/// The life of that supervisor.
[[noreturn]] void serve_service(const sandbox::Inheritance& inherited);

}  // namespace jail::services
