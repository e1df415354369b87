#include "features/services/settings.h"

#include <algorithm>

#include "policy/amounts.h"
#include "policy/catalog.h"
#include "policy/entries.h"
#include "sys/format.h"

namespace jail::services {
namespace {

using In = const policy::Value&;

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
    choice(*project, {"none", "read", "write"});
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
  entry.expect_keys(
      {"name", "command", "restart", "port", "ready_timeout", "env", "pass", "profile", "project"});
  Service service{name_in(entry), command_in(entry)};
  if (const policy::Value* restart = entry.find("restart"))
    service.restart = Service::Restart(choice(*restart, {"no", "on-failure", "always"}));
  if (const policy::Value* number = entry.find("port")) service.port = policy::port(*number);
  if (const policy::Value* limit = entry.find("ready_timeout")) {
    entry.require("port");
    service.ready_timeout = policy::milliseconds_in(*limit);
  }
  read_own_jail(entry, service);
  return service;
}

// clang-format off
constexpr policy::Key kKeys[] = {
    {"service", policy::Shape::list, policy::never, policy::kChecked,
     [](In v, policy::Policy& p) { add_named(p.sections.edit<ServiceList>(), service(v), v.origin); }, nullptr, "env"},
};
// clang-format on

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::services
