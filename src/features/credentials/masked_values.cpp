#include "features/credentials/masked_values.h"

#include <algorithm>

#include "features/secret_files/masked_copy.h"
#include "policy/org/ceiling.h"
#include "sys/error.h"

namespace jail::credentials {
namespace {

/// For a key such as //registry.example.com/npm/:_authToken. The command may install with the
/// token, and not publish.
std::optional<Credential> registry_credential(const std::string& key) try {
  if (!key.starts_with("//") || !(key.ends_with(":_authToken") || key.ends_with(":_auth")))
    return {};
  std::string host = key.substr(2, std::min(key.find('/', 2), key.rfind(':')) - 2);
  if (!policy::HostPattern::parse(host).port()) host += ":443";
  Credential credential{.env = key, .optional = true};
  credential.usage.scope = {.hosts = {policy::HostPattern::parse(host)},
                            .methods = {"GET", "HEAD"},
                            .headers = {"authorization"}};
  return credential;
} catch (const sys::Error&) {
  return {};
}

}  // namespace

policy::List<Credential> find_masked_credentials(const plan::PartialPlan& plan,
                                                 policy::List<Credential>& declared) {
  policy::List<Credential> masked;
  for (const secret_files::MaskedValue& value : secret_files::masked_values(plan)) {
    policy::List<Credential> entries;
    std::string prefix;
    for (const auto& entry : declared) {
      if (entry.value.env != value.key || entry.value.signs()) continue;
      entries.push_back(entry);
      if (!entry.value.prefix.empty()) prefix = entry.value.prefix;
    }
    if (value.syntax == secret_files::Syntax::ini) {
      const policy::Origin origin{plan.user.show(value.path)};
      auto credential = registry_credential(value.key);
      if (credential && policy::claim_credential(plan.policy, origin))
        entries.push_back({std::move(*credential), origin});
    }
    // A shorter value would be replaced wherever it occurs by chance.
    if (value.value.size() < kMinMaskedSize) continue;
    for (auto& entry : entries) {
      entry.value.from = {{.file = plan.user.show(value.path),
                           .key = value.key,
                           .found = value.value,
                           .is_masked = true}};
      entry.value.placeholder = prefix + value.mark;
      masked.push_back(std::move(entry));
    }
  }
  for (auto& entry : declared) {
    const auto has_its_name = [&](const auto& one) { return one.value.env == entry.value.env; };
    if (std::ranges::any_of(masked, has_its_name)) entry.value.optional = true;
  }
  return masked;
}

void add_masked_credentials(const policy::List<Credential>& masked, Broker& broker,
                            plan::Contribution& out) {
  for (const auto& entry : masked) {
    const Credential& credential = entry.value;
    const auto has_its_name = [&](const auto& one) { return one.value.env == credential.env; };
    if (!credential.optional && std::ranges::none_of(broker.credentials, has_its_name))
      out.env.set.push_back({{credential.env, credential.placeholder}, entry.origin});
    const std::string& value = credential.from.front().found;
    // The masked copy takes its placeholder from here.
    out.secrets.push_back({credential.env, value, credential.placeholder});
    broker.credentials.push_back(entry);
  }
}

}  // namespace jail::credentials
