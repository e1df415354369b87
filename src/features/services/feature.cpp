#include "supervisor/parts.h"
#include "sys/format.h"

namespace jail::services {

void withhold_service_variables(plan::Plan& plan) {
  for (const auto& [service, origin] : plan.policy.sessions.services) {
    std::erase_if(plan.spec.environment, [&, &claimed = service.pass](const auto& entry) {
      const auto& [name, value] = entry.value;
      return sys::contains(claimed, name) && value == sys::value_of(plan.user.environment, name);
    });
  }
}

supervisor::Explanation explain_beside(const plan::Plan& plan) {
  supervisor::Explanation rows;
  const auto add = [&](const char* kind, const auto& entry, const std::string& remark) {
    sys::Strings words;
    for (const auto& word : entry.value.command) words.push_back(sys::shell_quote(word));
    rows.push_back({kind, sys::format("{}: {}{}", entry.value.name, sys::join(words, " "), remark),
                    entry.origin.str()});
  };
  for (const auto& service : plan.policy.sessions.services)
    add("service", service, service.value.has_own_jail() ? " (in a jail of its own)" : "");
  for (const auto& command : plan.policy.sessions.host_commands)
    add("host_command", command, command.value.ask ? " (asks first)" : "");
  return rows;
}

}  // namespace jail::services
