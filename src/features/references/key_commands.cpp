#include "features/references/key_commands.h"

#include "features/references/command_files.h"
#include "host/exec.h"
#include "policy/org/ceiling.h"
#include "sys/format.h"

namespace jail::references {
namespace {

/// Why `argv` may not run on the user's machine, or "".
std::string objection_to(const plan::PartialPlan& plan, const sys::Strings& argv,
                         const Cause& cause) try {
  if (cause.doubt) return cause.doubt->what();
  const bool is_managed = cause.origin.source.starts_with("/etc/");
  if (!is_managed && !policy::claim_credential(plan.policy, cause.origin))
    return "your organisation's policy admits no credential of your own";
  host::HostProgram::find(argv, plan.paths);
  const std::string writable =
      files_for_command(plan, argv, "/", cause.kind, cause.origin).writable;
  return writable.empty() ? "" : "a jailed command could have changed " + plan.user.show(writable);
} catch (const sys::Error& error) {
  return error.what();
}

}  // namespace

void follow_key_command(Follower& follower, const std::string& line, const Rule& rule,
                        const Cause& cause) {
  // The line itself may hold a secret, so it is never shown.
  const std::string name = sys::format("{} in {}", rule.key, cause.origin.source);
  if (rule.credential.empty())
    return follower.leave_out(name, cause, "it prints a secret that jail cannot broker");
  if (sys::trim(line).empty()) return;
  const sys::Strings argv = {"/bin/sh", "-c", line};
  if (const std::string why = objection_to(follower.plan(), argv, cause); !why.empty()) {
    return follower.leave_out(name, cause, "it is not run on your machine: " + why,
                              cause.trust_command());
  }
  plan::Contribution& out = follower.contribution();
  out.findings.edit<KeyCommands>().by_variable[rule.credential] = {argv, cause.origin};
  // Every copy of the settings then has the one command in place of the other.
  out.secrets.push_back({rule.key, line, "printenv " + rule.credential});
  out.set_up.push_back({{cause.kind, name + ", through the broker"}, cause.origin});
}

}  // namespace jail::references
