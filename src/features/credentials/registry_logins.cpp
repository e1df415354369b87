#include "features/credentials/registry_logins.h"

#include <algorithm>

#include "features/agent_settings/filter.h"
#include "features/toolchains/registry_logins.h"
#include "policy/pattern.h"
#include "sys/append.h"

namespace jail::credentials {

void add_registry_logins(const plan::PartialPlan& plan, Broker& broker, plan::Contribution& out) {
  const auto& found = plan.found<toolchains::RegistryLogins>();
  sys::append(broker.ca_files, found.authorities);
  const auto is_let_in = [&](const std::string& variable) {
    const auto names_it = [&](const auto& name) {
      return policy::matches_name(name.value, variable);
    };
    return std::ranges::any_of(broker.expose, names_it) ||
           std::ranges::any_of(plan.total.env.pass, names_it);
  };
  for (const auto& [login, origin] : found.logins) {
    const std::string& variable = login.variable;
    Credential credential{.env = variable.empty() ? login.name : variable,
                          .found_in = {{.file = origin.source}},
                          .from = {{.env = variable, .file = origin.source, .found = login.secret}},
                          .placeholder = login.placeholder};
    credential.usage.scope = login.scope;
    broker.credentials.push_back({credential, origin});

    if (!variable.empty() && is_let_in(variable)) continue;
    // A project's own .npmrc often names the same variable.
    if (!variable.empty()) out.default_variables.push_back({{variable, login.placeholder}, origin});
    // A password may also be an ordinary word, which is not to be replaced in files.
    if (agent_settings::is_distinctive(login.secret))
      out.secrets.push_back({credential.env, login.secret, login.placeholder});
  }
  for (const auto& wanted : found.wanted) {
    const auto is_it = [&](const auto& entry) { return entry.value.env == wanted.value; };
    if (is_let_in(wanted.value) || std::ranges::any_of(broker.credentials, is_it)) continue;
    out.set_up.push_back({{"registry login", "$" + wanted.value,
                           "only the project's " + wanted.origin.source + " says where it goes",
                           "jail --registry " + sys::shell_quote(wanted.value + "=URL")},
                          wanted.origin});
  }
}

}  // namespace jail::credentials
