#include "features/audit/settings.h"
#include "features/credentials/settings.h"
#include "features/secret_files/settings.h"
#include "features/services/service_jail.h"
#include "host/exec.h"
#include "host/program.h"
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

}  // namespace

void check_program(const plan::Plan& plan, const policy::Sourced<Service>& entry) {
  const auto& [service, origin] = entry;
  const std::string program = host::find_program(plan.user, service.command.front(), "/");
  if (service.sees_project() || host::is_out_of_reach(program, plan.user, plan.paths)) return;
  origin.fail(sys::format("service {} cannot run {}: it is missing, or the command could change it",
                          service.name, service.command.front()),
              R"(install it outside the project, or accept that with: project = "read")");
}

sys::Fd prepare_own_jail(const supervisor::RunContext& context,
                         const policy::Sourced<Service>& entry) {
  const auto& [service, origin] = entry;
  check_program(context.plan, entry);
  if (service.project == "write" && context.plan.policy.project_mode.value == ProjectMode::draft) {
    origin.fail(
        sys::format("service {} would write the project itself, and not the draft", service.name),
        R"(give it project = "read", or run without --draft)");
  }
  if (service.port == 0) return {};
  return net::listen_on(std::bind_front(&sandbox::Jail::socket, &context.jail),
                        net::Address::loopback4(), service.port);
}

sys::Strings environment_for(const plan::Plan& plan, const Service& service) {
  if (!service.sees_project()) return host::safe_environment(plan.paths);
  return sys::entries_of(plan.user.environment);
}

void send_service(const sandbox::Channel& supervisor, const plan::Plan& plan,
                  const Service& service, int listener) {
  using Type = sandbox::Message::Type;
  const bool writes = plan.policy.project_mode.value == ProjectMode::write;
  const std::string access = !service.sees_project() ? "" : writes ? service.project : "read";
  const sys::Strings facts = {service.name, service.profile, access, plan.paths.project()};
  const sys::Strings restrictions = restrictions_of(plan);
  const sys::Strings withheld = withheld_from(plan, service);
  for (const sys::Strings* list :
       {&facts, &service.command, &service.pass, &service.env, &restrictions, &withheld})
    supervisor.send(Type::exec_request, 0, {}, sandbox::pack(*list).get());
  supervisor.send(Type::descriptor, service.port, plan.settings<audit::Audit>().syslog.value,
                  listener);
}

}  // namespace jail::services
