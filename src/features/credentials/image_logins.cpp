#include "features/credentials/image_logins.h"

#include <algorithm>

#include "host/distrust.h"
#include "host/document.h"
#include "host/exec.h"
#include "host/search_path.h"
#include "sys/codec.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::credentials {
namespace {

constexpr uint16_t kRegistryPort = 443;
constexpr const char* kDockerHub = "https://index.docker.io/v1/";

/// Where a registry is, and where it trades a password for a token.
struct RegistrySite {
  std::string name;  ///< As the docker client looks it up.
  policy::Endpoint registry;
  policy::Endpoint tokens;
};

std::optional<RegistrySite> registry_site(const std::string& key) {
  const size_t scheme = key.find("://");
  const std::string rest = scheme == std::string::npos ? key : key.substr(scheme + 3);
  const std::string name = sys::lower(rest.substr(0, rest.find('/')));
  const bool is_hub = name == "docker.io" || name == "index.docker.io";
  const auto registry =
      policy::parse_authority(is_hub ? "registry-1.docker.io" : name, kRegistryPort);
  const std::string issuer = is_hub                          ? "auth.docker.io"
                             : name == "registry.gitlab.com" ? "gitlab.com"
                                                             : name;
  const auto tokens = policy::parse_authority(issuer, kRegistryPort);
  // Docker Desktop keeps its own tokens beneath the Hub's name.
  if (!registry || !tokens || (is_hub && key.ends_with("-token"))) return {};
  return RegistrySite{is_hub ? kDockerHub : name, *registry, *tokens};
}

const host::Json& member_of(const host::Json& object, const std::string& key) {
  static const host::Json kMissing = host::Json::object();
  return object.is_object() && object.contains(key) ? object[key] : kMissing;
}

std::string text_of(const host::Json& object, const std::string& key) {
  const host::Json& value = member_of(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

/// "USER:PASSWORD" from a program of docker-credential-helpers, which reads the name on stdin.
std::string ask_credential_helper(const std::string& name, const std::string& key,
                                  const host::HostPaths& paths) {
  constexpr std::chrono::seconds kTimeToUnlock{120};
  const auto program = host::HostProgram::find({name}, paths);
  if (!program) throw sys::Error(name + " is not on PATH");
  auto shell = host::HostProgram::find(
      {"/bin/sh", "-c", R"(echo "$1" | "$0" get)", program->path(), "REGISTRY"}, paths);
  if (!shell) throw sys::Error("/bin/sh is missing");
  shell->fill_in("REGISTRY", key);
  try {
    const host::Json login =
        host::parse_loose_json(shell->output({.timeout = kTimeToUnlock, .interactive = true}));
    return text_of(login, "Username") + ":" + text_of(login, "Secret");
  } catch (const sys::Error& error) {
    throw sys::Error(sys::format("{} {}", name, error.what()), {}, error.code());
  }
}

/// The program that holds the login, or "".
std::string credential_helper(const host::Json& settings, const std::string& key) {
  std::string helper = text_of(member_of(settings, "credHelpers"), key);
  if (helper.empty() && text_of(member_of(member_of(settings, "auths"), key), "auth").empty())
    helper = text_of(settings, "credsStore");
  return helper.empty() ? "" : "docker-credential-" + helper;
}

std::string stored_login(const host::Json& settings, const std::string& key,
                         const host::HostPaths& paths) {
  const host::Json& entry = member_of(member_of(settings, "auths"), key);
  const std::string helper = credential_helper(settings, key);
  const std::string login = helper.empty() ? sys::from_base64(text_of(entry, "auth")).value_or("")
                                           : ask_credential_helper(helper, key, paths);
  if (login.starts_with("<token>:") || !text_of(entry, "identitytoken").empty())
    throw sys::Error("it is an identity token, which goes in a request's body");
  const size_t colon = login.find(':');
  if (colon == std::string::npos || colon + 1 == login.size() ||
      std::ranges::any_of(login, [](unsigned char c) { return c < ' '; }))
    throw sys::Error("it has no user and password");
  return login;
}

/// Returns the placeholder for the password.
std::string add_registry_credentials(const RegistrySite& site, const SecretSource& source,
                                     bool pushes, const policy::Origin& origin, Broker& broker) {
  Credential credential{.env = "the login at " + site.registry.str()};
  credential.from = {source};
  credential.found_in = {{.file = origin.source}};  // So no variable is set.
  credential.placeholder = placeholder_mark(credential.env);
  const policy::Scope images{.hosts = {policy::HostPattern::parse(site.registry.str())},
                             .methods = pushes ? sys::Strings{"GET", "HEAD", "POST", "PUT", "PATCH"}
                                               : sys::Strings{"GET", "HEAD"},
                             .paths = {"/v2/**"},
                             .headers = {"authorization"}};
  credential.usage.scope = images;
  broker.credentials.push_back({credential, origin});

  credential.usage.scope = {.hosts = {policy::HostPattern::parse(site.tokens.str())},
                            .methods = {"GET"},
                            .paths = {"/**/token", "/**/token/", "/**/auth", "/**/auth/"},
                            .headers = {"authorization"}};
  credential.session = images;
  broker.credentials.push_back({credential, origin});
  return credential.placeholder;
}

sys::Strings login_files(const host::User& user) {
  const std::string chosen = sys::value_of(user.environment, "DOCKER_CONFIG");
  const std::string runtime = sys::value_of(user.environment, "XDG_RUNTIME_DIR");
  sys::Strings files = {
      (chosen.starts_with('/') ? chosen : user.home.real + "/.docker") + "/config.json",
      sys::parent_of(user.config) + "/containers/auth.json"};
  if (runtime.starts_with('/')) files.push_back(runtime + "/containers/auth.json");
  return files;
}

}  // namespace

void add_image_logins(const plan::PartialPlan& plan, bool runs_helpers, Broker& broker,
                      plan::Contribution& out) {
  const ImageLoginUse& use = plan.settings<ImageLoginUse>();
  if (!use.pulls || plan.request.side_jail) return;
  for (const auto& path : login_files(plan.user)) {
    const sys::Resolved file = sys::resolve(path);
    if (file.kind != sys::Resolved::Kind::file) continue;
    const policy::Origin origin{path};
    const auto leave_out = [&](const std::string& name, const sys::Error& why) {
      out.set_up.push_back({{"registry login", name, why.what(), why.fix()}, origin});
    };
    host::hide_path(out, file.real, origin);
    const host::Json settings = host::read_document("config.json", file.real);
    auto fault = host::Distrust(plan.paths).of(file);
    if (!fault && !settings.is_object()) fault = sys::Error("it is not valid JSON");
    if (fault) {
      leave_out(plan.user.show(path), *fault);
      continue;
    }
    for (const char* table : {"auths", "credHelpers"}) {
      for (const auto& entry : member_of(settings, table).items()) {
        const auto site = registry_site(entry.key());
        if (!site || !plan.total.network.decide(site->registry).allowed() ||
            out.findings.get<ImageLogins>().placeholders.contains(site->name))
          continue;
        ImageLogins& logins = out.findings.edit<ImageLogins>();
        const auto add = [&](const SecretSource& source) {
          return add_registry_credentials(*site, source, use.pushes, origin, broker);
        };
        const std::string helper = credential_helper(settings, entry.key());
        if (!helper.empty() && !runs_helpers) {
          logins.placeholders[site->name] = add({.command = {helper}, .found = helper});
          logins.awaits_helper = true;
          continue;
        }
        try {
          const std::string login = stored_login(settings, entry.key(), plan.paths);
          const size_t start = login.find(':') + 1;
          const std::string password = login.substr(start);
          logins.placeholders[site->name] =
              login.substr(0, start) + add({.file = path, .found = password});
          out.secrets.push_back({broker.credentials.back().value.env, password, ""});
        } catch (const sys::Error& error) {
          if (error.code() == EINTR) throw;
          leave_out(site->registry.str(), error);
        }
      }
    }
  }
}

}  // namespace jail::credentials
