#include "features/remote/ssh_transport.h"

#include <algorithm>

#include "features/remote/settings.h"
#include "host/exec.h"
#include "policy/org/report.h"
#include "sys/append.h"
#include "sys/codec.h"
#include "sys/format.h"

namespace jail::remote {
namespace {

constexpr std::string_view kSshForm = "ssh://[USER@]HOST[:PORT]";

struct SshAddress {
  std::string user;
  std::string host;
  std::string port;
};

SshAddress parse_ssh_address(const std::string& address) {
  SshAddress parts{.host = address};
  std::string& host = parts.host;
  bool is_valid = true;
  if (const size_t at = host.rfind('@'); at != std::string::npos) {
    parts.user = host.substr(0, at);
    host.erase(0, at + 1);
    is_valid = at > 0;
  }
  if (const size_t colon = host.rfind(':'); colon != std::string::npos && !host.ends_with(']')) {
    parts.port = host.substr(colon + 1);
    host.erase(colon);
    is_valid = is_valid && !parts.port.empty() && parts.port.size() <= 5 &&
               std::ranges::all_of(parts.port, sys::is_digit) && std::stoi(parts.port) > 0 &&
               std::stoi(parts.port) <= UINT16_MAX;
  }
  const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
  if (is_bracketed) host = host.substr(1, host.size() - 2);
  // A ProxyCommand puts both names on a shell's command line.
  const auto is_plain = [](const std::string& name, std::string_view also) {
    return !name.starts_with('-') && std::ranges::all_of(name, [&](char c) {
      return sys::is_alphanumeric(c) || also.find(c) != std::string_view::npos;
    });
  };
  if (!is_valid || host.empty() || !is_plain(parts.user, "._-@+") ||
      !is_plain(host, is_bracketed ? ".:%" : "._-+")) {
    throw sys::Error(sys::format("\"ssh://{}\" is no address for ssh", address),
                     sys::format("write {}", kSshForm));
  }
  return parts;
}

class SshHost final : public Place {
 public:
  explicit SshHost(const std::string& address) : address_(parse_ssh_address(address)) {}

  sys::Strings command(const sys::Strings& argv, bool may_prompt) const override {
    // -a and -x turn off the forwarding of the ssh agent and of X11, whatever the configuration
    // says.
    sys::Strings words = {"ssh", "-T", "-a", "-x"};
    for (const char* option :
         {"ClearAllForwardings=yes", "GSSAPIDelegateCredentials=no", "Tunnel=no",
          "RemoteCommand=none", "PermitLocalCommand=no", "ServerAliveInterval=10"})
      sys::append(words, sys::Strings{"-o", option});
    if (!may_prompt) sys::append(words, sys::Strings{"-oBatchMode=yes", "-oConnectTimeout=20"});
    if (!address_.user.empty()) sys::append(words, sys::Strings{"-l", address_.user});
    if (!address_.port.empty()) sys::append(words, sys::Strings{"-p", address_.port});
    sys::append(words, sys::Strings{"--", address_.host});
    for (const auto& word : argv) words.push_back(sys::shell_quote(word));
    return words;
  }

  std::string advice() const override {
    return "jail looks on the PATH that ssh gives, and in ~/.local/bin";
  }

 private:
  SshAddress address_;
};

/// The URL with the user, host and port that the user's ssh configuration gives to `place`.
std::string configured_url(const Place& place, const host::HostPaths& paths) {
  sys::Strings words = place.command({}, false);
  words.insert(words.begin() + 1, "-G");
  const auto ssh = host::HostProgram::find(words, paths);
  if (!ssh) throw sys::Error("--on ssh:// needs ssh", "install it");
  std::string settings;
  try {
    settings = ssh->output({.timeout = std::chrono::seconds(60), .show_errors = true});
  } catch (const sys::Error& error) {
    throw sys::Error(sys::format("ssh -G {}", error.what()), error.fix(), error.code());
  }
  const auto setting = [&](const std::string& name) {
    for (const auto& line : sys::split(settings, '\n')) {
      if (line.starts_with(name + " ")) return line.substr(name.size() + 1);
    }
    throw sys::Error("ssh -G names no " + name);
  };
  // A name such as DOMAIN\user cannot be written in a URL.
  const std::string user = sys::replace_all(setting("user"), "\\", "+");
  const std::string name = setting("hostname");
  return sys::format("ssh://{}@{}:{}", user,
                     name.find(':') == std::string::npos ? name : "[" + name + "]",
                     setting("port"));
}

std::unique_ptr<Place> prepare_ssh_host(const plan::PartialPlan& plan, const std::string& address) {
  auto place = std::make_unique<SshHost>(address);
  if (plan.policy.ceiling ? !plan.policy.ceiling->admits_every(kOnKey)
                          : policy::Report::of(plan.policy) != nullptr) {
    policy::check_grant(plan.policy,
                        policy::option_item(kOnKey, "your ssh configuration for " + address,
                                            configured_url(*place, plan.paths)));
  }
  return place;
}

}  // namespace

const Transport kSsh{
    .scheme = "ssh",
    .form = kSshForm,
    .check = [](const std::string& address) { parse_ssh_address(address); },
    .prepare = prepare_ssh_host,
    .reopen = [](const host::HostPaths&, const std::string& address, const std::string&)
        -> std::unique_ptr<Place> { return std::make_unique<SshHost>(address); },
};

}  // namespace jail::remote
