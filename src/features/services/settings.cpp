#include "features/services/settings.h"

#include <algorithm>

#include "policy/amounts.h"
#include "policy/catalog.h"
#include "policy/entries.h"
#include "sys/format.h"

namespace jail::services {
namespace {

namespace types = policy::types;
using In = const policy::Value&;

// In the order of Service::Restart.
constexpr std::string_view kRestartWords[] = {"no", "on-failure", "always"};
constexpr policy::ValueType kRestartType{.choices = kRestartWords};

constexpr std::string_view kProjectAccessWords[] = {"none", "read", "write"};
constexpr policy::ValueType kProjectAccessType{.choices = kProjectAccessWords};

constexpr policy::Member kServiceMembers[] = {
    {.name = "name",
     .type = &types::kName,
     .required = true,
     .description = "Its name, of up to 64 letters, digits, dashes and underscores. A later entry "
                    "replaces an earlier one of the same name."},
    {.name = "command",
     .type = &types::kNonEmptyListOf<types::kText>,
     .required = true,
     .description = "The program and its arguments."},
    {.name = "restart",
     .type = &kRestartType,
     .description = "When the service is started again after it exits. The default is "
                    "\"on-failure\". The pause doubles from 100 ms to 30 s."},
    {.name = "port",
     .type = &types::kPort,
     .description = "The command starts only once the service listens on this port."},
    {.name = "ready_timeout",
     .type = &types::kDuration,
     .description =
         "How long to wait for the service to listen on `port`. The default is \"30s\"."},
    {.name = "env",
     .type = &types::kVariables,
     .description = "Environment variables to set for the service."},
    {.name = "pass",
     .type = &types::kListOf<types::kName>,
     .description = "Your environment variables that the service gets."},
    {.name = "profile",
     .type = &types::kName,
     .description = "A profile for the service's own jail."},
    {.name = "project",
     .type = &kProjectAccessType,
     .description = "How the service's own jail can access the project. By default it cannot. In a "
                    "draft, \"write\" is refused."},
};
constexpr policy::ValueType kServiceType{.members = kServiceMembers};

void read_own_jail(In entry, Service& service) {
  if (const policy::Value* env = entry.find("env")) {
    for (In member : env->table()) {
      without_nul(member);
      const auto [name, value] = policy::variable(member);
      service.env.push_back(name + "=" + value);
    }
  }
  if (const policy::Value* pass = entry.find("pass")) {
    for (In name : pass->list()) service.pass.push_back(policy::variable_name(name));
  }
  if (const policy::Value* project = entry.find("project")) {
    choice(*project, kProjectAccessWords);
    service.project = project->text;
  }
  if (const policy::Value* profile = entry.find("profile")) {
    // It is read again at each restart, and a file could lie where the command can write.
    if (profile->string().empty() || policy::is_profile_path(without_nul(*profile)))
      profile->origin.fail("a service's profile is given by its name", "see: jail profiles");
    service.profile = profile->text;
  }
}

Service service(In entry) {
  expect_members(entry, kServiceMembers);
  Service service{name_in(entry), command_in(entry)};
  if (const policy::Value* restart = entry.find("restart"))
    service.restart = Service::Restart(choice(*restart, kRestartWords));
  if (const policy::Value* number = entry.find("port")) service.port = policy::port(*number);
  if (const policy::Value* limit = entry.find("ready_timeout")) {
    entry.require("port");
    service.ready_timeout = policy::milliseconds_in(*limit);
  }
  read_own_jail(entry, service);
  return service;
}

constexpr policy::Key kKeys[] = {
    {
        .path = "service",
        .type = &types::kListOf<kServiceType>,
        .description = "A process that is kept running beside the command. Setting `env`, `pass`, "
                       "`profile` or `project` gives the service a jail of its own.",
        .tightens = policy::never,
        .bound = policy::kChecked,
        .merge =
            [](In v, policy::Policy& p) {
              add_named(p.sections.edit<ServiceList>(), service(v), v.origin);
            },
        .secret_member = "env",
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::services
