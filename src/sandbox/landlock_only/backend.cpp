#include "sandbox/landlock_only/backend.h"

#include <fcntl.h>

#include "git/keys.h"
#include "host/state.h"
#include "sandbox/landlock.h"
#include "sandbox/landlock_only/jail.h"
#include "sandbox/landlock_only/spec.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::sandbox {
namespace {

/// The path of the repository's git configuration if it holds credentials, or "". The namespace
/// back end mounts a copy without them, which this one cannot do.
std::string git_config_with_credentials(const plan::Plan& plan) {
  if (!plan.project || !plan.project->repository) return "";
  std::string file = plan.project->repository->common_dir + "/config";
  const std::string text = sys::read_file_at(AT_FDCWD, file).value_or("");
  return git::config_without_credentials(text) != text ? file : "";
}

policy::List<std::string> readable_secrets(const plan::Plan& plan) {
  policy::List<std::string> paths = plan.spec.not_hidden;
  if (std::string file = git_config_with_credentials(plan); !file.empty())
    paths.push_back({std::move(file), {"git"}});
  return paths;
}

/// The path of this run's scratch folder on the host. Throws if the state folder's path is
/// unsuitable for it.
std::string scratch_of(const plan::Plan& plan) {
  const std::string folder = host::scratch_folder(plan.user);
  // The path is used in shell scripts, in PATH and in the addresses of Unix sockets.
  constexpr size_t kMaxLength = 72;
  if (folder.size() > kMaxLength || folder != sys::printable(folder) ||
      folder.find_first_of(" \"'`$\\:;&|<>()#*?%") != std::string::npos) {
    throw sys::Error(sys::format("--isolation landlock cannot keep its sockets in {}", folder),
                     "set XDG_STATE_HOME to a short path without spaces or quotes");
  }
  return sys::join_path(folder, plan.session);
}

void announce_landlock(const plan::Plan& plan) {
  // If a profile chose this level, and not the command line, the notice is printed even under -q.
  const bool typed = plan.policy.isolation.origin.line == 0;
  if (typed && plan.request.verbosity == plan::Verbosity::quiet) return;
  sys::Strings details;
  const auto add = [&](const char* what, const policy::List<std::string>& paths) {
    sys::Strings names;
    for (const auto& [path, origin] : paths) {
      const bool inside = plan.project && sys::is_within(path, plan.paths.project());
      names.push_back(inside ? sys::relative_to(path, plan.paths.project()) : plan.user.show(path));
    }
    if (!names.empty()) details.push_back(what + terminal::abridged_list(names));
  };
  add("the command can read these secrets: ", readable_secrets(plan));
  add("the command can change: ", plan.spec.not_protected);
  const int abi = landlock_abi();
  terminal::print_notice(
      terminal::Tone::notice,
      sys::format("isolation is landlock (ABI {}), which is weaker than full{}; see "
                  "ISOLATION in jail(1)",
                  abi,
                  abi < kAbiScopesSignals ? ", and lets the command signal your processes" : ""),
      details);
}

class LandlockOnlyBackend final : public plan::Backend {
 public:
  const char* name() const override { return "landlock"; }
  plan::Capabilities can() const override { return {}; }
  bool exposes_sockets() const override { return false; }  // The supervisor makes each connection.

  void check(const policy::Policy& policy) const override {
    for (const auto& [port, origin] : policy.rules.network.publish) {
      if (port.host_port == port.jail_port) continue;
      refuse(origin, "publish a port under another number, as it shares your machine's ports",
             sys::format("have the server listen on {}", port.host_port));
    }
    for (const auto& [call, origin] : policy.rules.syscalls.allow) {
      if (call.starts_with("io_uring"))
        refuse(origin, "allow io_uring, which connects without a system call");
    }
  }

  void adapt(const plan::Plan& plan, plan::LaunchSpec& spec) const override {
    spec.scratch = scratch_of(plan);
    remove_mounts(plan, spec);
  }

  plan::Rows explain(const plan::Plan& plan) const override {
    plan::Rows rows = {{name(), sys::format("weaker than full; ABI {}", landlock_abi()),
                        plan.policy.isolation.origin.str()}};
    for (const auto& [path, rule] : readable_secrets(plan))
      rows.push_back({"not hidden", path, rule.str()});
    for (const auto& [path, rule] : plan.spec.not_protected)
      rows.push_back({"not read-only", path, rule.str()});
    return rows;
  }

  void announce(const plan::Plan& plan) const override { announce_landlock(plan); }

  std::unique_ptr<Jail> make_jail(const Inheritance& inherited) const override {
    return std::make_unique<LandlockOnlyJail>(inherited);
  }
};

}  // namespace

const plan::Backend& landlock_only_backend() {
  static const LandlockOnlyBackend backend;
  return backend;
}

}  // namespace jail::sandbox
