#include "features/audit/settings.h"
#include "features/credentials/settings.h"
#include "features/secret_files/settings.h"
#include "features/services/service_jail.h"
#include "host/exec.h"
#include "net/listener.h"
#include "sandbox/enter.h"
#include "sys/format.h"
#include "sys/process.h"

namespace jail::services {
namespace {

using policy::ProjectMode;

/// What the session forbids, as KEY=VALUE, or KEY alone for `true`.
sys::Strings restrictions_of(const plan::Plan& plan) {
  const auto& patterns = plan.settings<secret_files::SecretPatterns>();
  const auto& log = plan.settings<audit::Audit>();
  sys::Strings lines;
  const auto add = [&](const std::string& key, const policy::List<std::string>& list) {
    for (const auto& entry : list) lines.push_back(key + "=" + entry.value);
  };
  add("filesystem.hide", plan.total.filesystem.hide);
  add("filesystem.guard", plan.total.filesystem.guard);
  add("filesystem.secrets", patterns.secrets);
  add("filesystem.key_files", patterns.key_files);
  add("syscalls.deny", plan.total.syscalls.deny);
  for (const auto& hosts : plan.total.network.deny)
    lines.push_back("network.deny=" + hosts.value.str());
  if (plan.total.network.offline.value) lines.emplace_back("network.offline");
  if (log.enabled.value) lines.emplace_back("audit.enabled");
  if (log.required.value) lines.emplace_back("audit.required");
  if (log.programs.value) lines.emplace_back("audit.programs");
  if (log.files.value) lines.emplace_back("audit.files");
  return lines;
}

/// The host's variables that are another service's, or that the session keeps outside.
sys::Strings withheld_from(const plan::Plan& plan, const Service& service) {
  sys::Strings names;
  for (const auto& other : plan.found<ServiceList>())
    names.insert(names.end(), other.value.pass.begin(), other.value.pass.end());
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
  if (service.port == 0) return {};
  return net::listen_on(std::bind_front(&sandbox::Jail::socket, &context.jail),
                        net::Address::loopback4(), service.port);
}

void send_service(const sandbox::Channel& supervisor, const plan::Plan& plan,
                  const Service& service, const sys::Strings& argv, int listener) {
  using Type = sandbox::Message::Type;
  const bool writes = plan.policy.project_mode.value == ProjectMode::write;
  const std::string access = !service.sees_project() ? "" : writes ? service.project : "read";
  const sys::Strings facts = {service.name, service.profile, access, plan.paths.project()};
  const sys::Strings restrictions = restrictions_of(plan);
  const sys::Strings withheld = withheld_from(plan, service);
  for (const sys::Strings* list : {&facts, &argv, &service.pass, &service.env, &restrictions,
                                   &plan.paths.writable(), &withheld})
    supervisor.send(Type::exec_request, 0, {}, sandbox::pack(*list).get());
  supervisor.send(Type::descriptor, service.port, plan.settings<audit::Audit>().syslog.value,
                  listener);
}

}  // namespace jail::services
