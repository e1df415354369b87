#include "features/credentials/placeholders.h"

#include <algorithm>

#include "features/credentials/environment.h"
#include "features/credentials/login_file.h"
#include "features/credentials/source.h"
#include "supervisor/parts.h"
#include "sys/codec.h"
#include "sys/format.h"

namespace jail::credentials {
namespace {

using host::HostPaths;
using policy::Policy;

/// An entry takes the sources of the one before it for that variable, unless it has its own. The
/// last that shapes the placeholder does so for all.
void complete_entries(policy::List<Credential>& credentials) {
  std::map<std::string, std::vector<SecretSource>> sources;
  sys::Environment placeholders;
  for (auto& [credential, origin] : credentials) {
    const std::string& name = credential.env;
    if (credential.from.empty()) credential.from = sources[name];
    if (credential.from.empty()) credential.from = {{.env = name}};
    sources[name] = credential.from;
    if (!credential.placeholder.empty()) {
      placeholders[name] = credential.placeholder;
    } else if (!credential.prefix.empty() || !placeholders.contains(name)) {
      placeholders[name] = credential.prefix + placeholder_mark(name);
    }
  }
  for (auto& entry : credentials) entry.value.placeholder = placeholders[entry.value.env];
}

/// False for an optional credential that the host does not have.
bool find(Credential& credential, const policy::Origin& origin, const HostPaths& paths) {
  try {
    if (find_sources(credential, paths)) return true;
  } catch (const sys::Error& error) {
    origin.fail(sys::format("credential {}: {}", credential.env, error.what()), error.fix());
  }
  if (credential.optional) return false;
  sys::Strings tried;
  for (const auto& source : credential.from) tried.push_back(describe(source));
  origin.fail(sys::format("credential {}: {} is missing or empty", credential.env,
                          sys::join(tried, " or ")),
              "provide it outside the jail, or give the entry optional = true");
}

void hide_sources(Policy& policy, const Credential& credential, const policy::Origin& origin,
                  const HostPaths& paths) {
  for (const auto& source : credential.from) {
    // Hiding a settings file would also stop its other keys from being seeded.
    const auto seeds = [&](const auto& seed) { return seed.value.path == source.file; };
    if (source.file.empty() || std::ranges::any_of(policy.home.json, seeds)) continue;
    hide_file(policy, paths.host_copy(source.file), origin);
  }
}

void replace_in_settings(Policy& policy, const Credential& credential, const std::string& secret) {
  auto& replaced = policy.home.replaced;
  const std::string& placeholder = credential.placeholder;
  // Whole secrets go first, or replacing an end would leave the rest.
  replaced.insert(replaced.begin(), {secret, placeholder});
  const size_t tail = credential.remembered_tail;
  if (tail == 0 || tail > std::min(secret.size(), placeholder.size())) return;
  replaced.push_back(
      {secret.substr(secret.size() - tail), placeholder.substr(placeholder.size() - tail)});
}

/// Puts the placeholder wherever the secret would otherwise get in, under any name.
void replace_secret(Policy& policy, const Credential& credential, const policy::Origin& origin,
                    sys::Environment& inside) {
  const auto put = [&](const std::string& name, const std::string& value) {
    set_variable(policy, name, inside[name] = value, origin);
  };
  for (const auto& source : credential.from) {
    if (inside.contains(source.env)) put(source.env, credential.placeholder);
    if (!source.command.empty()) continue;
    for (const auto& secret : sys::split(source.found, '\n')) {
      if (secret.size() < kMinMaskedSize) continue;
      replace_in_settings(policy, credential, secret);
      for (const auto& [name, value] : inside) {
        if (value.find(secret) == std::string::npos) continue;
        put(name, sys::replace_all(value, secret, credential.placeholder));
      }
    }
  }
  put(credential.env, credential.placeholder);
  if (!credential.signs()) return;
  put("AWS_ACCESS_KEY_ID", kAwsKeyId);
  if (inside.contains("AWS_SESSION_TOKEN")) put("AWS_SESSION_TOKEN", credential.placeholder);
}

void tell_git(Policy& policy, const Credential& credential, const policy::Origin& origin) {
  if (credential.git_user.empty()) return;
  const std::string helper = sys::format("!f() {{ echo username={}; echo password={}; }}; f",
                                         credential.git_user, credential.placeholder);
  for (const auto& host : credential.usage.scope.hosts) {
    const std::string name = sys::format("credential.https://{}.helper", host.str());
    // An empty value drops the user's own helpers, which could not work inside.
    policy.git_config.push_back({{name, ""}, origin});
    policy.git_config.push_back({{name, helper}, origin});
  }
}

void prepare_credentials(Policy& policy, const HostPaths& paths) {
  auto& credentials = policy.broker.credentials;
  for (const auto& exposed : policy.broker.expose) {
    std::erase_if(credentials, [&](const auto& entry) { return entry.value.env == exposed.value; });
    policy.env.pass.push_back(exposed);
  }
  complete_entries(credentials);
  policy::List<Credential> present;
  for (auto& [credential, origin] : credentials) {
    hide_sources(policy, credential, origin, paths);
    if (find(credential, origin, paths)) present.push_back({credential, origin});
  }
  credentials = std::move(present);
  if (credentials.empty()) return;
  sys::Environment inside = variables_inside(policy, paths);
  for (const auto& [credential, origin] : credentials) {
    replace_secret(policy, credential, origin, inside);
    tell_git(policy, credential, origin);
  }
}

void prepare_logins(Policy& policy, const HostPaths& paths) {
  policy::List<OauthLogin> logins;
  for (auto& entry : policy.broker.logins) {
    const auto& [login, origin] = entry;
    if (!login.file.empty()) hide_file(policy, paths.host_copy(login.file), origin);
    std::erase_if(logins,
                  [&](const auto& earlier) { return earlier.value.name == entry.value.name; });
    logins.push_back(std::move(entry));
  }
  policy.broker.logins = std::move(logins);
}

/// A stored login gives way only to a variable that the user has set.
void set_login_variables(Policy& policy, const HostPaths& paths) {
  for (const auto& [login, origin] : policy.broker.logins) {
    for (const auto& token : login.tokens) {
      if (token.env.empty() || !sys::value_of(paths.user().environment, token.env).empty())
        continue;
      const LoginFile file(login, paths, false);
      const std::string value = file.tokens()[token.key];
      if (!value.empty()) set_variable(policy, token.env, file.placeholder(token, value), origin);
    }
  }
}

}  // namespace

void prepare_broker(Policy& policy, const HostPaths& paths) {
  prepare_credentials(policy, paths);
  prepare_logins(policy, paths);
  set_login_variables(policy, paths);
  if (needs_broker(policy)) prepare_trust(policy, paths);
}

}  // namespace jail::credentials
