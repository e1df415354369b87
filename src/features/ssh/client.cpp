#include "features/ssh/client.h"

#include <fcntl.h>

#include <array>

#include "features/ssh/client_config.h"
#include "features/ssh/client_known_hosts.h"
#include "features/ssh/host_names.h"
#include "host/program.h"
#include "plan/plan.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::ssh {
namespace {

constexpr const char* kKnownHostsInside = "/run/jail/ssh/known_hosts";
constexpr const char* kWholeConfig = "/run/jail/ssh/config";
constexpr std::array kSystemConfigs{"/etc/ssh/ssh_config", "/usr/etc/ssh/ssh_config"};

bool may_be_ssh(uint16_t port) { return port != 80 && port != 443; }

std::string setting_line(std::string_view keyword, const std::string& value) {
  if (value.empty() || value != sys::printable(value)) return "";
  std::string quoted;
  for (const char c : value) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return sys::format("{} \"{}\"\n", keyword, quoted);
}

/// Collects what the user's configuration says about the hosts that the run may reach.
class Selection {
 public:
  Selection(const policy::Network& network, const HostFiles& files)
      : network_(network), config_(files, files.paths.user().expand("~/.ssh/config", "")) {
    for (const auto& name : config_.names()) add_name(name);
  }

  void add_allowed(const policy::HostPattern& pattern, uint16_t port) {
    if (const auto host = pattern.exact_host()) {
      if (!network_.decide({*host, port}).allowed()) return;
      want(host->text(), port);
      if (!sys::contains(config_.names(), host->text())) add_name(host->text());
      return;
    }
    const std::string domain = pattern.str().substr(0, pattern.str().rfind(':'));
    want_name(known_name(domain, port));
    for_domains_ += setting_line("Host", domain) + login_lines(domain);
  }

  /// The first value wins in ssh, so single names come first.
  std::string config() const { return for_names_ + for_domains_; }
  const sys::Strings& known_names() const { return known_names_; }

 private:
  void add_name(const std::string& name) {
    std::string target = config_.value(name, "hostname");
    if (target.empty()) target = name;
    target = sys::replace_all(target, "%h", name);
    const auto host = policy::Host::parse(target);
    if (!host || name != sys::printable(name)) return;

    // With no Port set, a remote's URL may still name any of the allowed ones.
    const auto set_port = policy::parse_port(config_.value(name, "port"));
    std::vector<uint16_t> ports = network_.allowed_ports(*host);
    std::erase_if(ports,
                  [&](uint16_t port) { return set_port ? port != *set_port : !may_be_ssh(port); });
    if (ports.empty()) return;

    for (const uint16_t port : ports) want(host->text(), port);
    const std::string key_alias = sys::lower(config_.value(name, "hostkeyalias"));
    if (!key_alias.empty() && !is_pattern(key_alias)) want_name(key_alias);
    for_names_ += setting_line("Host", name) + setting_line("  HostName", host->text()) +
                  setting_line("  HostKeyAlias", key_alias) + login_lines(name);
  }

  std::string login_lines(const std::string& name) const {
    return setting_line("  User", config_.value(name, "user")) +
           setting_line("  Port", config_.value(name, "port"));
  }

  void want(const std::string& host, uint16_t port) {
    want_name(known_name(host, port));
    want_name(host);  // ssh falls back on the entry without a port.
  }

  void want_name(const std::string& name) {
    if (!sys::contains(known_names_, name)) known_names_.push_back(name);
  }

  const policy::Network& network_;
  Config config_;
  std::string for_names_;
  std::string for_domains_;
  sys::Strings known_names_;
};

/// Root can read files that the command must not.
std::string if_public(const std::string& real_path, const std::string& content) {
  const auto info = sys::stat_at(AT_FDCWD, real_path);
  return info && (info->st_mode & S_IROTH) != 0 ? content : "";
}

/// Without mounts the system's configuration cannot be replaced, and ssh would look for the user's
/// in the real home. So shims on PATH pass -F with a file that holds all of it.
void provide_wrappers(plan::Contribution& out, const host::HostPaths& paths,
                      const std::string& selected, const policy::Origin& origin) {
  const std::string own = sys::format("{}/.ssh", plan::kHomeLink);
  std::string config =
      sys::format("Include {0}/config\n{1}Host *\n  UserKnownHostsFile {0}/known_hosts {2}\n", own,
                  selected, kKnownHostsInside);
  for (const char* key : {"id_rsa", "id_ecdsa", "id_ed25519"})
    config += sys::format("  IdentityFile {}/{}\n", own, key);
  for (const char* file : kSystemConfigs) config += sys::format("  Include {}\n", file);
  out.files.push_back({{kWholeConfig, config}, origin});

  for (const char* name : {"ssh", "scp", "sftp"}) {
    const std::string program = host::find_program(paths.user(), name, "/");
    if (!program.starts_with('/')) continue;
    out.add_shim(
        name,
        sys::format("#!/bin/sh\nexec {} -F {} \"$@\"\n", sys::shell_quote(program), kWholeConfig),
        paths.variable("PATH"), origin);
  }
}

void provide_system_config(plan::Contribution& out, const HostFiles& files,
                           const std::string& front, const policy::Origin& origin) {
  for (const char* file : kSystemConfigs) {
    const sys::Resolved path = sys::resolve(file);
    if (!path.exists()) continue;
    if (!front.empty())
      out.files.push_back({{path.real, front + if_public(path.real, files.read(path))}, origin});
    // In the jail, root's files appear to belong to the user "nobody", and ssh refuses to include
    // those. Copies belong to the user.
    const Config system(files, file);
    for (const auto& [included, content] : system.included()) {
      out.files.push_back({{included, if_public(included, content)}, origin});
    }
    return;
  }
}

}  // namespace

plan::Contribution configure_client(const plan::PartialPlan& plan) {
  const host::HostPaths& paths = plan.paths;
  const policy::Network& network = plan.total.network;
  auto allowed = network.allow;
  std::erase_if(allowed,
                [](const auto& entry) { return !may_be_ssh(entry.value.port().value_or(443)); });
  const bool has_hosts = !allowed.empty() && !network.offline.value;
  if (!has_hosts && (plan.request.bare || !plan.backend->can().mounts)) return {};
  plan::Contribution out;
  const HostFiles files{paths, {plan.total.filesystem, paths}};
  if (!has_hosts) {
    // ssh has to get as far as connecting, or jail could not name the host to allow.
    provide_system_config(out, files, "", {"jail"});
    return out;
  }

  const policy::Origin& origin = allowed.front().origin;
  Selection selection(network, files);
  for (const auto& entry : allowed)
    selection.add_allowed(entry.value, entry.value.port().value_or(0));
  const std::string known = files.read(paths.resolve("~/.ssh/known_hosts"));
  out.files.push_back(
      {{kKnownHostsInside, select_known_hosts(known, network, selection.known_names())}, origin});
  if (!plan.backend->can().mounts) {
    provide_wrappers(out, paths, selection.config(), origin);
    return out;
  }
  // ssh adds a key that the user accepts to the first of these files.
  const std::string front = sys::format("{}Host *\n  UserKnownHostsFile ~/.ssh/known_hosts {}\n",
                                        selection.config(), kKnownHostsInside);
  provide_system_config(out, files, front, origin);
  return out;
}

}  // namespace jail::ssh
