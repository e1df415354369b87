// Runs a service in a jail of its own. The session's supervisor starts a second supervisor for it,
// whose standard input is the channel between them, and the two trust each other. The two jails
// share nothing but the service's port, or its standard input and output.
#pragma once

#include "features/limits/settings.h"
#include "features/services/relayed_questions.h"
#include "features/services/settings.h"
#include "net/proxy_protocol.h"
#include "sandbox/messages.h"
#include "supervisor/child_process.h"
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
  /// The session's rules for requests, and its filters of hosts.
  policy::List<policy::Scope> request_rules;
  policy::List<policy::HostFilter> filters;
  limits::Limits limits;  ///< The session's.
  std::vector<host::Grant> grants;
  sys::Strings private_hosts;         ///< For its network.allow_private.
  sys::Fd input;                      ///< Its standard input; /dev/null if this is empty.
  std::vector<plan::Secret> secrets;  ///< To be kept out of its log.
  /// If `name` is set, the session is asked about each host that is not listed, and is sent the
  /// refusals. The service's own error then has `name`, and suggests the command `remedy`.
  struct {
    std::string name;
    std::string remedy;
  } asks;
};
struct ServiceStarted {
  std::string session;  ///< The id of the service's own run.
};
/// The service accepts connections on its port.
struct ServiceListens {};
/// The service waits to connect to a host that is not listed.
struct ServiceAsks {
  std::string target;  ///< "host:port"
};
struct ServiceAnswer {
  std::string target;
  bool admitted;
};
/// Adds an entry to its network.allow.
struct ServiceGrant {
  std::string hosts;
};
/// Its jail has ended.
struct ServiceRefusals {
  std::vector<net::Refusal> list;
};

/// The session's end.
using ServiceChannel =
    ipc::Channel<std::variant<ServiceRun, sandbox::order::Freeze, sandbox::order::Stop,
                              ServiceAnswer, ServiceGrant, RuleAnswer>,
                 std::variant<ServiceStarted, ServiceListens, ServiceAsks, ServiceRefusals,
                              RuleQuestion, RuleWithdrawal>>;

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

/// The session's handle on a service's own jail, which is killed when this is destroyed.
struct SideJail {
  /// Starts its supervisor, which is given the variables in `environment`.
  SideJail(const plan::Plan& plan, ServiceRun run, const sys::Environment& environment, int output,
           int errors);

  std::optional<supervisor::ChildProcess> supervisor;
  ServiceChannel channel;
};

/// Notes in the session's log that a service has started. `session` is the one whose log holds what
/// the service does.
void record_start(const supervisor::RunContext& context, const std::string& name,
                  const sys::Strings& command, const std::string& session);

/// The main function of the service's supervisor.
[[noreturn]] void serve_service(const sandbox::Inheritance& inherited);

}  // namespace jail::services
