#include "features/ssh/feature.h"

#include "features/ssh/agent.h"
#include "features/ssh/agent_proxy.h"
#include "features/ssh/client.h"
#include "features/ssh/settings.h"
#include "host/distrust.h"
#include "supervisor/run_context.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::ssh {
namespace {

constexpr const char* kSocketName = "ssh-agent.sock";
constexpr const char* kKnownHosts[] = {"~/.ssh/known_hosts", "~/.ssh/known_hosts2",
                                       "/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2"};

constexpr std::pair<const char*, const char*> kSigningSettings[] = {
    {"commit.gpgsign", "true"},
    {"gpg.format", "ssh"},
    // A password manager's own signer would need a socket outside the jail.
    {"gpg.ssh.program", "ssh-keygen"},
    // For a user who has named no key. Git takes the first line.
    {"gpg.ssh.defaultKeyCommand", "sh -c 'ssh-add -L | sed s/^/key::/'"},
};

/// The host's known_hosts files, as they are before the command starts.
class KnownHostsFiles {
 public:
  explicit KnownHostsFiles(const host::HostPaths& paths) {
    const host::Distrust distrust(paths);
    for (const char* name : kKnownHosts) {
      const sys::Resolved file = paths.resolve(name);
      if (!file.exists()) continue;
      if (const auto why = distrust.of(file)) {
        distrusted_ = name;
        fix_ = why->fix();
      } else {
        text_ += sys::read_file(file.real).value_or("") + "\n";
      }
    }
  }

  KnownHost find(const policy::Endpoint& host) const { return {host, text_}; }

  KnownHost require(const policy::Sourced<policy::Endpoint>& listed) const {
    const auto& [host, origin] = listed;
    KnownHost known = find(host);
    if (known.is_known()) return known;
    if (!distrusted_.empty()) {
      origin.fail(
          sys::format(
              "{} is not trusted for the key of {}, as a jailed command could write that file",
              distrusted_, host.str()),
          fix_);
    }
    origin.fail(sys::format("{} has no valid key in ~/.ssh/known_hosts, so the ssh agent could not "
                            "recognise it",
                            host.str()),
                sys::format("connect once outside the jail, and check its fingerprint: ssh {}{}",
                            host.port == kSshPort ? "" : sys::format("-p {} ", host.port),
                            host.host.text()));
  }

 private:
  std::string text_;
  std::string distrusted_;
  std::string fix_;
};

/// The path of the host's agent, which has answered a connection.
std::string find_host_agent(const plan::Plan& plan) {
  const std::string fix = "start one with: eval \"$(ssh-agent)\" && ssh-add";
  std::string path = sys::value_of(plan.user.environment, "SSH_AUTH_SOCK");
  if (path.empty())
    throw sys::Error("[ssh] needs an ssh agent on your machine, and SSH_AUTH_SOCK is not set", fix);
  path = sys::join_path(plan.request.current_directory(), path);
  if (const auto why = host::Distrust(plan.paths).of(sys::resolve(path)))
    throw sys::Error(sys::format("the ssh agent's socket {} is in the command's reach", path),
                     why->fix());
  try {
    connect_to_agent(path);
  } catch (const sys::Error& error) {
    if (error.code() != EAGAIN) throw sys::Error(error.what(), fix, error.code());
  }
  return path;
}

Rules rules_of(const plan::Plan& plan) {
  const Ssh& ssh = plan.settings<Ssh>();
  const KnownHostsFiles files(plan.paths);
  Rules rules{.sign_commits = ssh.sign_commits.value};
  for (const auto& host : ssh.hosts) rules.hosts.push_back(files.require(host));
  return rules;
}

class RunningAgent : public supervisor::RunningFeature {
 public:
  explicit RunningAgent(const supervisor::RunContext& context)
      : quiet_(context.plan.request.verbosity == plan::Verbosity::quiet),
        agent_(context.egress, context.listen(kSocketName), find_host_agent(context.plan),
               rules_of(context.plan)) {}

  void finish(supervisor::Outcome& /*outcome*/) override {
    if (quiet_) return;
    for (const auto& refusal : agent_.refusals()) {
      terminal::print_notice(terminal::Tone::notice, "the ssh agent refused " + refusal.what,
                             refusal.fix.empty() ? sys::Strings() : sys::Strings{refusal.fix});
    }
  }

 private:
  bool quiet_;
  Agent agent_;
};

void add_agent(const Ssh& ssh, plan::Contribution& out) {
  if (!ssh.wants_agent()) return;
  out.env.set.push_back({{"SSH_AUTH_SOCK", sys::join_path(plan::kRunFolder, kSocketName)},
                         ssh.hosts.empty() ? ssh.sign_commits.origin : ssh.hosts[0].origin});
  if (!ssh.sign_commits.value) return;
  for (const auto& [name, value] : kSigningSettings)
    out.git_config.push_back({{name, value}, ssh.sign_commits.origin});
}

plan::Contribution contribute(const plan::PartialPlan& plan) {
  plan::Contribution out = configure_client(plan);
  add_agent(plan.settings<Ssh>(), out);
  return out;
}

void explain(const plan::Plan& plan, plan::Explanation& explanation) {
  plan::Rows& rows = explanation.under({"ssh", "ssh agent"});
  const Ssh& ssh = plan.settings<Ssh>();
  if (!ssh.wants_agent()) return;
  try {
    rows.push_back({"agent", find_host_agent(plan), "SSH_AUTH_SOCK"});
  } catch (const sys::Error& error) {
    rows.push_back({"no agent", error.what(), "SSH_AUTH_SOCK"});
  }
  const KnownHostsFiles files(plan.paths);
  for (const auto& [host, origin] : ssh.hosts) {
    rows.push_back(
        {files.find(host).is_known() ? "login" : "not in known_hosts", host.str(), origin.str()});
  }
  if (ssh.sign_commits.value)
    rows.push_back({"sign", "git commits and tags", ssh.sign_commits.origin.str()});
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  return context.plan.settings<Ssh>().wants_agent() ? std::make_unique<RunningAgent>(context)
                                                    : nullptr;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .contribute = contribute,
    .explain = explain,
    .start = start,
    .proxy_extension = &kAgentProxy,
};

}  // namespace jail::ssh
