#include "features/toolchains/registry_logins.h"

#include <algorithm>

#include "plan/launch_spec.h"
#include "policy/org/ceiling.h"
#include "policy/pattern.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::toolchains {
namespace {

/// Longer than the names that people and services are given, and shorter than any token.
constexpr size_t kMinTokenSize = 20;

std::optional<policy::Endpoint> endpoint_of(const std::string& url) try {
  return policy::parse_url_endpoint(url);
} catch (const sys::Error&) {
  return {};
}

/// The requests that read from the registry at `url`. The same token often opens a whole code host,
/// so the rest of the host does not get it.
std::vector<policy::Scope> reading_scopes(const std::string& url, const policy::Endpoint& host) {
  sys::Strings parts = sys::split(url, '/');
  parts.erase(parts.begin(), parts.begin() + 2);
  const auto pattern = [&] {
    std::string path;
    for (const auto& part : parts) path += "/" + policy::literal_pattern(sys::percent_decode(part));
    return path;
  };
  const policy::Scope common{.hosts = {policy::HostPattern(host)},
                             .headers = {"authorization", "private-token", "deploy-token",
                                         "job-token", "x-jfrog-art-api"}};

  // npm's audit and git's fetch say in a POST what they want.
  policy::Scope post = common;
  post.methods = {"POST"};
  post.paths = {pattern() + "/**/-/npm/v1/security/advisories/bulk",
                pattern() + "/**/-/npm/v1/security/audits/**", pattern() + "/git-upload-pack"};

  // The files of a Python or Cargo index lie beside it.
  if (!parts.empty() && sys::contains({"simple", "+simple", "index"}, parts.back()))
    parts.pop_back();
  policy::Scope get = common;
  get.methods = {"GET", "HEAD"};
  get.paths = {pattern() + "/**"};
  // GitLab, Azure Artifacts and devpi link to files under another project's or feed's id.
  for (const std::string mark : {"packages", "_packaging"}) {
    if (!sys::contains(parts, mark) || parts.front() == mark) continue;
    get.paths.push_back("/" + policy::literal_pattern(parts.front()) + "/**/" + mark + "/**");
  }
  if (url.find("/+simple") != std::string::npos) get.paths.emplace_back("/*/*/+[ef]/**");
  // These answer a GET with a credential.
  get.except = {"/**/-/npm/v1/tokens/**",
                "/**/api/npm/auth",
                "/**/api/npm/*/auth/**",
                "/artifactory/api/security/**",
                "/access/**/tokens/**",
                "/jwt/auth",
                "/v2/token"};
  return {get, post};
}

}  // namespace

std::optional<sys::Error> LoginKeeper::doubt(const std::vector<sys::Resolved>& files) {
  if (!distrust_) distrust_.emplace(plan_.paths);
  for (const auto& file : files) {
    if (auto error = distrust_->of(file)) return error;
  }
  return {};
}

std::string LoginKeeper::keep(const FoundLogin& login, const std::string& secret) {
  plan::SetUpItem item{"registry login", login.name};
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
  if (!policy::claim_credential(plan_.policy, login.origin)) {
    item.reason = "your organisation's policy allows no such credential";
  } else if (const auto error = doubt(files_)) {
    item.reason = error->what();
    item.remedy = error->fix();
  } else if (std::ranges::any_of(secret, is_control)) {
    item.reason = "it holds a control character";
  }

  // A variable's secret gets the same placeholder as a [[credential]] for that variable would.
  std::string seed = login.variable.empty() ? login.name : login.variable;
  while (secrets_.emplace(seed, secret).first->second != secret) seed += "'";
  std::string placeholder = "jailplaceholder" + sys::sha256_hex(seed).substr(0, 24);
  if (login.is_in_path) {
    // An index links to its files with the token, and a long response has to keep its length.
    placeholder = "jail" + sys::sha256_hex(seed);
    placeholder.resize(secret.size(), '0');
  }
  bool is_kept = false;
  for (const auto& url : item.is_left_out() ? sys::Strings() : login.urls) {
    const auto host = endpoint_of(url);
    if (!host || !(url.starts_with("https:") || host->host.is_loopback())) continue;
    for (auto& scope : reading_scopes(login.is_in_path ? url + placeholder : url, *host)) {
      if (login.is_in_path) scope.headers = {kPathField};
      out_.findings.edit<RegistryLogins>().logins.push_back(
          {{login.name, secret, placeholder, login.variable, std::move(scope)}, login.origin});
    }
    is_kept = true;
  }
  if (!is_kept && !item.is_left_out()) item.reason = "its registry's URL does not start with https";
  out_.set_up.push_back({item, login.origin});
  return is_kept ? placeholder : "";
}

std::string LoginKeeper::keep_user(FoundLogin login, const std::string& user) {
  if (user.size() < kMinTokenSize || user.find('@') != std::string::npos) return user;
  login.name += " (user)";
  return keep(login, user);
}

std::string LoginKeeper::keep_pair(const FoundLogin& login, const std::string& user,
                                   const std::string& password) {
  const std::string placeholder = keep(login, password.empty() ? user : password);
  if (placeholder.empty()) return "";
  return password.empty() ? placeholder + ":" : keep_user(login, user) + ":" + placeholder;
}

void LoginKeeper::keep_netrc_entry(const std::string& url) {
  const sys::Resolved file =
      plan_.paths.resolve(plan_.user.environment.contains("NETRC") ? "$NETRC" : "~/.netrc");
  if (!netrc_) netrc_ = parse_netrc(file.exists() ? sys::read_settings_file(file.real) : "");
  const auto host = endpoint_of(url);
  const auto entry = std::ranges::find_if(*netrc_, [&](const NetrcEntry& one) {
    return host && (one.machine == host->host.text() || one.machine == host->str());
  });
  if (entry == netrc_->end() || (entry->login + entry->password).empty()) return;
  files_.push_back(file);
  const std::string shown = plan_.user.show(file.real);
  const FoundLogin login{entry->machine + " in " + shown, "", {shown}, {url}};
  const std::string pair = keep_pair(login, entry->login, entry->password);
  files_.pop_back();
  if (pair.empty()) return;
  const size_t colon = pair.rfind(':');
  std::string line = "machine " + entry->machine;
  if (colon > 0) line += " login " + pair.substr(0, colon);
  if (colon + 1 < pair.size()) line += " password " + pair.substr(colon + 1);
  if (!sys::contains(netrc_lines_, line)) netrc_lines_.push_back(line);
}

void LoginKeeper::trust(const std::string& file, const policy::Origin& origin) {
  plan::SetUpItem item{"certificate file", file};
  if (const auto error = doubt(files_)) {
    item.reason = error->what();
    item.remedy = error->fix();
  } else if (const std::string path = plan_.user.expand(file, ""); !path.empty()) {
    out_.findings.edit<RegistryLogins>().authorities.push_back(path);
  } else {
    item.reason = "its path is relative";
  }
  out_.set_up.push_back({item, origin});
}

void LoginKeeper::finish() {
  if (netrc_lines_.empty()) return;
  const std::string path = sys::join_path(plan::kRunFolder, "toolchains/netrc");
  out_.files.push_back({{path, sys::join(netrc_lines_, "\n") + "\n"}, {"jail"}});
  out_.default_variables.push_back({{"NETRC", path}, {"jail"}});
}

}  // namespace jail::toolchains
