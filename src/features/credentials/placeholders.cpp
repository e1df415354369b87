#include "features/credentials/placeholders.h"

#include <algorithm>

#include "features/credentials/aws.h"
#include "features/credentials/environment.h"
#include "features/credentials/found_secrets.h"
#include "features/credentials/gateways.h"
#include "features/credentials/image_logins.h"
#include "features/credentials/implied.h"
#include "features/credentials/key_rules.h"
#include "features/credentials/login_file.h"
#include "features/credentials/masked_values.h"
#include "features/credentials/registry_logins.h"
#include "features/credentials/source.h"
#include "features/references/key_commands.h"
#include "host/search_path.h"
#include "sys/append.h"
#include "sys/codec.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::credentials {
namespace {

using host::HostPaths;

/// An entry without sources takes those of the previous entry for the same variable. The last entry
/// that sets `placeholder` or `prefix` decides the placeholder for all of them.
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

void hide_file(const sys::Resolved& file, const policy::Origin& origin, plan::Contribution& out) {
  if (file.kind == sys::Resolved::Kind::file) host::hide_path(out, file.real, origin);
}

void hide_sources(const plan::PartialPlan& plan, const Credential& credential,
                  const policy::Origin& origin, plan::Contribution& out) {
  for (const auto& source : credential.from) {
    // Hiding a settings file would also stop its other keys from being seeded.
    const auto seeds = [&](const auto& seed) { return seed.value.path == source.file; };
    if (source.file.empty() || std::ranges::any_of(plan.total.home.json, seeds)) continue;
    hide_file(plan.paths.host_copy(source.file), origin, out);
  }
}

void add_secret(const Credential& credential, const std::string& secret, plan::Contribution& out) {
  const std::string& placeholder = credential.placeholder;
  const bool is_long = secret.size() >= kMinMaskedSize;
  out.secrets.push_back({credential.env, secret, is_long ? placeholder : ""});
  const size_t tail = credential.remembered_tail;
  if (tail == 0 || tail > std::min(secret.size(), placeholder.size())) return;
  out.secrets.push_back({credential.env, secret.substr(secret.size() - tail),
                         placeholder.substr(placeholder.size() - tail)});
}

/// Puts the placeholder wherever the secret would otherwise get in, under any name.
void replace_secret(const Credential& credential, const policy::Origin& origin,
                    sys::Environment& inside, plan::Contribution& out) {
  const auto put = [&](const std::string& name, const std::string& value) {
    out.env.set.push_back({{name, inside[name] = value}, origin});
  };
  for (const auto& source : credential.from) {
    if (inside.contains(source.env)) put(source.env, credential.placeholder);
    if (!source.command.empty()) continue;
    for (const auto& secret : sys::split(source.found, '\n')) {
      add_secret(credential, secret, out);
      if (secret.size() < kMinMaskedSize) continue;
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

void tell_git(const Credential& credential, const policy::Origin& origin, plan::Contribution& out) {
  if (credential.git_user.empty()) return;
  const std::string helper = sys::format("!f() {{ echo username={}; echo password={}; }}; f",
                                         credential.git_user, credential.placeholder);
  for (const auto& host : credential.usage.scope.hosts) {
    const std::string name = sys::format("credential.https://{}.helper", host.str());
    // An empty value drops the user's own helpers, which could not work inside.
    out.git_config.push_back({{name, ""}, origin});
    out.git_config.push_back({{name, helper}, origin});
  }
}

/// Leaves in `broker` the credentials that are not exposed and that the host has.
void find_credentials(const plan::PartialPlan& plan, Broker& broker, plan::Contribution& out) {
  auto& credentials = broker.credentials;
  for (const auto& exposed : broker.expose) {
    std::erase_if(credentials, [&](const auto& entry) { return entry.value.env == exposed.value; });
    out.env.pass.push_back(exposed);
  }
  if (broker.lender) {
    for (const auto& [credential, origin] : credentials) {
      if (!credential.found_in.empty()) add_secret(credential, credential.from.at(0).found, out);
    }
    return;
  }
  const auto& commands = plan.found<references::KeyCommands>().by_variable;
  for (auto& [credential, origin] : credentials) {
    const auto command = commands.find(credential.env);
    if (command == commands.end()) continue;
    credential.from = {{.command = command->second.value}};
    credential.optional = false;
    origin = command->second.origin;
  }
  complete_entries(credentials);
  policy::List<Credential> present;
  for (auto& [credential, origin] : credentials) {
    hide_sources(plan, credential, origin, out);
    if (find(credential, origin, plan.paths)) present.push_back({credential, origin});
  }
  credentials = std::move(present);
}

/// Leaves in `broker` the last login of each name.
void choose_logins(Broker& broker, const HostPaths& paths, plan::Contribution& out) {
  policy::List<OauthLogin> logins;
  for (auto& entry : broker.logins) {
    const auto& [login, origin] = entry;
    if (!login.file.empty()) hide_file(paths.host_copy(login.file), origin, out);
    std::erase_if(logins,
                  [&](const auto& earlier) { return earlier.value.name == entry.value.name; });
    logins.push_back(std::move(entry));
  }
  broker.logins = std::move(logins);
}

/// A stored login gives way only to a variable that the user has set.
void set_login_variables(const Broker& broker, const HostPaths& paths, plan::Contribution& out) {
  for (const auto& [login, origin] : broker.logins) {
    for (const auto& token : login.tokens) {
      if (token.env.empty() || !sys::value_of(paths.user().environment, token.env).empty())
        continue;
      const LoginFile file(login, paths, false);
      const std::string value = file.tokens()[token.key];
      if (!value.empty())
        out.env.set.push_back({{token.env, file.placeholder(token, value)}, origin});
    }
  }
}

/// ~/.aws/config is not shown, so its region comes as a variable.
void set_aws_region(const Broker& broker, const HostPaths& paths, const sys::Environment& inside,
                    plan::Contribution& out) {
  const auto is_for_aws = [](const auto& entry) { return entry.value.env.starts_with("AWS_"); };
  if (std::ranges::none_of(broker.credentials, is_for_aws)) return;
  // Each SDK reads only one of the two names.
  std::string region = sys::value_of(inside, "AWS_REGION");
  if (region.empty()) region = sys::value_of(inside, "AWS_DEFAULT_REGION");
  if (region.empty()) region = aws_region(paths);
  for (const char* name : {"AWS_REGION", "AWS_DEFAULT_REGION"}) {
    if (!region.empty() && !inside.contains(name))
      out.default_variables.push_back({{name, region}, {"your AWS settings"}});
  }
}

plan::Contribution contribution_for(const plan::PartialPlan& plan, bool runs_helpers) {
  plan::Contribution out;
  Broker& broker = out.findings.edit<Broker>() = plan.settings<Broker>();
  follow_gateways(broker, plan.paths, plan.request.argv);
  const auto masked = broker.lender ? policy::List<Credential>()
                                    : find_masked_credentials(plan, broker.credentials);
  find_credentials(plan, broker, out);
  if (!broker.lender) add_found_secrets(plan, broker, out);
  add_registry_logins(plan, broker, out);
  add_image_logins(plan, runs_helpers, broker, out);
  choose_logins(broker, plan.paths, out);
  broker.own_key_hosts = own_key_hosts(plan);
  if (masked.empty() && !needs_broker(broker, plan.total.network)) return out;

  sys::Environment inside = variables_inside(plan, broker);
  for (const auto& [credential, origin] : broker.credentials) {
    if (!credential.found_in.empty()) continue;
    replace_secret(credential, origin, inside, out);
    tell_git(credential, origin, out);
  }
  add_masked_credentials(masked, broker, out);
  set_login_variables(broker, plan.paths, out);
  prepare_trust(broker, plan.paths, inside, out);
  set_aws_region(broker, plan.paths, inside, out);
  sys::append(out.set_up, variables_left_out(plan, inside));
  return out;
}

}  // namespace

plan::Contribution contribute(const plan::PartialPlan& plan) {
  return contribution_for(plan, false);
}

void add_helper_logins(const plan::PartialPlan& plan, plan::Contribution& own) {
  if (own.findings.get<ImageLogins>().awaits_helper) own = contribution_for(plan, true);
}

}  // namespace jail::credentials
