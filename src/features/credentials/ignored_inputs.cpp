#include "features/credentials/ignored_inputs.h"

#include <algorithm>

#include "features/agent_settings/settings.h"
#include "features/credentials/placeholders.h"
#include "host/distrust.h"
#include "host/settings.h"
#include "net/trusted_roots.h"
#include "sys/append.h"

namespace jail::credentials {
namespace {

/// Every setting that may name a gateway, or the variable whose value goes there.
std::vector<policy::Setting> gateway_settings(const plan::Plan& plan) {
  std::vector<policy::Setting> settings;
  for (const auto& entry : plan.settings<agent_settings::AgentSettings>().base_urls)
    settings.push_back(entry.value);
  const Broker& broker = plan.settings<Broker>();
  for (const auto& entry : broker.credentials) {
    sys::append(settings, entry.value.usage.base_urls);
    sys::append(settings, entry.value.named_by);
  }
  for (const auto& entry : broker.searches) sys::append(settings, entry.value.usage.base_urls);
  for (const auto& entry : broker.logins) {
    for (const auto& token : entry.value.tokens) sys::append(settings, token.usage.base_urls);
  }
  return settings;
}

bool may_have_value(const std::string& file, const std::string& key,
                    const host::HostPaths& paths) try {
  return !host::values_in_file(file, key, paths).empty();
} catch (const sys::Error&) {
  return true;
}

}  // namespace

std::vector<IgnoredInput> ignored_inputs(const plan::Plan& plan) {
  const Broker& broker = plan.found<Broker>();
  const std::vector<policy::Setting> gateways = gateway_settings(plan);
  const bool opens_tls = needs_broker(broker, plan.total.network);
  if (!opens_tls && gateways.empty()) return {};

  const host::Distrust distrust(plan.paths);
  std::vector<IgnoredInput> ignored;
  const auto add = [&](const std::string& what, const sys::Error& why) {
    if (std::ranges::find(ignored, what, &IgnoredInput::what) == ignored.end())
      ignored.push_back({what, why});
  };
  for (const auto& path : broker.ca_files) {
    for (const sys::Resolved& file : net::certificate_files(path)) {
      if (const auto why = distrust.of(file))
        add("the certificate authorities in " + plan.user.show(path), *why);
    }
  }
  if (opens_tls) {
    if (const auto why = distrust.of(net::system_bundle()))
      add("the system's certificate authorities", *why);
  }
  for (const policy::Setting& setting : gateways) {
    if (setting.file.empty()) continue;
    for (const auto& file : host::files_named(setting.file, plan.paths)) {
      const auto why = distrust.of(plan.paths.host_copy(file));
      if (why && may_have_value(file, setting.key, plan.paths))
        add("the gateways in " + file, *why);
    }
  }
  for (const auto& [login, origin] : broker.logins) {
    // BrokeredLogin prints its own notice for a file that this run can reach.
    const sys::Resolved file = plan.paths.host_copy(login.file);
    if (login.file.empty() || plan.paths.is_writable(file.real)) continue;
    if (const auto why = distrust.of(file)) add("the login in " + login.file, *why);
  }
  return ignored;
}

}  // namespace jail::credentials
