// Builds the request for a service's own jail, which inherits the session's restrictions;
// service_jail.h declares it. The session's supervisor runs it. The service's definition is
// trusted, but the command may have written the program that it names.

#include "features/audit/settings.h"
#include "features/command_rules/settings.h"
#include "features/credentials/settings.h"
#include "features/otlp/settings.h"
#include "features/pushes/settings.h"
#include "features/secret_files/settings.h"
#include "features/services/service_jail.h"
#include "host/exec.h"
#include "net/listener.h"
#include "policy/pattern.h"
#include "sys/append.h"
#include "sys/format.h"
#include "sys/path.h"
#include "sys/process.h"

namespace jail::services {
namespace {

using policy::ProjectMode;

policy::Item flag_item(const char* key, const std::string& source) {
  return policy::option_item(key, source, "true", policy::Value::Type::boolean);
}

/// What the session forbids, and what it records.
std::vector<policy::Item> restrictions_of(const plan::Plan& plan) {
  const auto& patterns = plan.settings<secret_files::SecretPatterns>();
  const auto& log = plan.settings<audit::Audit>();
  const std::string source = "the session";
  std::vector<policy::Item> items;
  const auto add = [&](const std::string& key, const policy::List<std::string>& list) {
    for (const auto& entry : list) items.push_back(policy::option_item(key, source, entry.value));
  };
  add("filesystem.hide", plan.total.filesystem.hide);
  add("filesystem.guard", plan.total.filesystem.guard);
  add("filesystem.secrets", patterns.secrets);
  add("filesystem.key_files", patterns.key_files);
  add("syscalls.deny", plan.total.syscalls.deny);
  for (const auto& hosts : plan.total.network.deny)
    items.push_back(policy::option_item("network.deny", source, hosts.value.str()));
  if (plan.total.network.offline.value) items.push_back(flag_item("network.offline", source));
  if (log.enabled.value) items.push_back(flag_item("audit.enabled", source));
  if (log.required.value) items.push_back(flag_item("audit.required", source));
  if (plan.backend->can().own_kernel) {
    items.push_back(policy::option_item("isolation", source, plan.backend->name()));
  } else if (log.programs.value) {
    items.push_back(flag_item("audit.programs", source));
  }
  if (log.files.value) items.push_back(flag_item("audit.files", source));
  if (!log.syslog.value.empty())
    items.push_back(policy::option_item("audit.syslog", source, log.syslog.value));
  for (const auto& [key, value] : plan.settings<otlp::Collector>().values) {
    // The org's files apply to that jail by themselves.
    if (!sys::contains(plan.policy.org_files, value.origin.source)) items.push_back({key, value});
  }
  sys::append(items, plan.settings<pushes::Pushes>().items);
  sys::append(items, plan.settings<command_rules::CommandRules>().items);
  return items;
}

/// The host's variables that are another service's, or that the session keeps outside.
sys::Strings withheld_from(const plan::Plan& plan, const Service& service) {
  sys::Strings names;
  for (const auto& other : plan.found<ServiceList>()) sys::append(names, other.value.pass);
  for (const auto& credential : plan.found<credentials::Broker>().credentials)
    names.push_back(credential.value.env);
  std::erase_if(names, [&](const std::string& name) { return sys::contains(service.pass, name); });
  return names;
}

/// Throws if the command could choose what the service runs.
host::HostProgram program_of(const plan::Plan& plan, const policy::Sourced<Service>& entry) {
  const auto& [service, origin] = entry;
  std::string problem = service.command.front() + " is missing";
  try {
    // Its arguments need no check: its jail does not show the project's files.
    if (auto program = host::HostProgram::find({service.command.front()}, plan.paths))
      return std::move(*program);
  } catch (const sys::Error& refusal) {
    problem = refusal.what();
  }
  origin.fail(sys::format("service {}: {}", service.name, problem),
              R"(install it outside the project, or accept that with: project = "read")");
}

}  // namespace

ServiceCommand command_of(const plan::Plan& plan, const policy::Sourced<Service>& entry) {
  ServiceCommand command{entry.value.command, plan.user.environment};
  if (entry.value.sees_project()) return command;
  const host::HostProgram program = program_of(plan, entry);
  command.argv.front() = program.path();
  command.environment = program.environment();
  return command;
}

sys::Fd prepare_own_jail(const supervisor::RunContext& context,
                         const policy::Sourced<Service>& entry) {
  const auto& [service, origin] = entry;
  command_of(context.plan, entry);
  if (service.project == "write" && context.plan.policy.project_mode.value == ProjectMode::draft) {
    origin.fail(
        sys::format("service {} would write the project itself, and not the draft", service.name),
        R"(give it project = "read", or run without --draft)");
  }
  if (service.project == "write" && context.plan.backend->can().own_kernel) {
    context.plan.backend->refuse(
        origin, sys::format("let the service {} and the command write one draft", service.name),
        R"(give it project = "read")");
  }
  if (service.port == 0) return {};
  return net::listen_on(std::bind_front(&sandbox::Jail::socket, &context.jail),
                        net::Address::loopback4(), service.port);
}

ServiceRun service_run(const plan::Plan& plan, const Service& service, const sys::Strings& argv,
                       const sys::Fd& listener) {
  const std::string source = "service " + service.name;
  // The persistent home is shared with the command, so the service gets an ephemeral one.
  plan::Request request{.options = {flag_item("home.ephemeral", source)},
                        .argv = argv,
                        .verbosity = plan::Verbosity::quiet,
                        .side_jail = true};
  request.writable_by_session = plan.paths.writable();
  if (!service.profile.empty()) request.profiles = {service.profile};
  if (service.sees_project() && !plan.paths.project().empty()) {
    bool writes = plan.policy.project_mode.value == ProjectMode::write;
    request.project = plan.paths.project();
    // The service's changes to what the command cannot write are held for review.
    for (const auto& [path, origin] : plan.facts.read_only) {
      if (sys::is_within(request.project, path.real)) {
        writes = false;
      } else if (sys::is_within(path.real, request.project)) {
        request.options.push_back(policy::option_item(
            "filesystem.guard", source, policy::rooted_pattern(path.real, request.project)));
      }
    }
    request.options.push_back(
        policy::option_item("filesystem.project", source, writes ? service.project : "read"));
  }
  for (const auto& name : service.pass)
    request.options.push_back(policy::option_item("env.pass", source, name));
  for (const auto& variable : service.env) {
    const size_t equals = variable.find('=');
    request.options.push_back(policy::option_item("env.set", source, variable.substr(equals + 1)));
    request.options.back().value.key = variable.substr(0, equals);
  }
  sys::append(request.options, restrictions_of(plan));
  return {std::move(request),
          withheld_from(plan, service),
          {},
          service.port,
          listener ? ipc::duplicate(listener.get()) : sys::Fd(),
          plan.total.network.rules,
          plan.total.network.filters,
          plan.settings<limits::Limits>()};
}

}  // namespace jail::services
