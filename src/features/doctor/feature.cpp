#include "features/doctor/feature.h"

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/parser.h"
#include "features/containers/feature.h"
#include "features/shims/feature.h"
#include "host/state.h"
#include "plan/plan.h"
#include "sandbox/checks.h"
#include "sandbox/diagnosis.h"
#include "supervisor/run.h"
#include "sys/folder_watch.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::doctor {
namespace {

/// Runs a shell as any command would be run, with the user's configuration but in no project.
std::string try_jail(const char* isolation) {
  for (int fd = 0; fd < 3; ++fd) sandbox::replace_with_null(fd);
  plan::Request request({
      .project = "/",
      .options = {policy::option_item("home.ephemeral", "doctor", "true",
                                      policy::Value::Type::boolean),
                  policy::option_item("isolation", "doctor", isolation)},
      .argv = {"/bin/sh", "-c", ":"},
  });
  const int code = supervisor::run(std::move(request), sandbox::Inheritance::capture()).exit_code();
  if (code != 0)
    throw sys::Error(sys::format("/bin/sh ended with status {}", code),
                     "see its error with: jail /bin/sh -c :");
  return "ran a command with every layer on";
}

std::string try_dnotify() {
  sys::FolderWatch::require_dnotify();
  return "available";
}

std::string try_state() {
  const host::User user = host::User::current();
  host::open_state(user, sys::parent_of(host::project_state(user, "")));
  return user.show(user.state) + " is writable";
}

/// Plans a run in the current directory, which reads every file that a launch there would.
std::string try_configuration() {
  const auto plan = plan::make_plan(plan::Request{.argv = {"/bin/sh"}});
  return plan->project ? "read, with that of " + plan->user.show(plan->paths.project()) : "read";
}

/// Adds what a run in a project needs besides the kernel's layers. False if any of it fails.
bool check_host(std::vector<sandbox::Check>& checks) {
  bool ok = true;
  for (const auto& [name, attempt] :
       {std::pair("dnotify", &try_dnotify), std::pair("state", &try_state),
        std::pair("configuration", &try_configuration)}) {
    sandbox::Check& check = checks.emplace_back(sandbox::try_in_child(name, attempt));
    if (!check.ok) check.cause = name;
    ok = ok && check.ok;
  }
  return ok;
}

int doctor_command(const cli::Call& call) {
  bool json = false;
  bool profile = false;
  cli::Parser parser("doctor [--json] [--apparmor-profile]",
                     "Tries each kernel layer, and exits 0 if a full jail starts.");
  parser.flag("--json", "Print JSON", json);
  parser.flag("--apparmor-profile", "Print the AppArmor profile that this binary needs on Ubuntu",
              profile);
  parser.parse(call.words, 0);
  if (profile) {
    cli::print(sandbox::apparmor_profile(sandbox::Machine::read().binary));
    return 0;
  }

  std::vector<sandbox::Check> checks = sandbox::check_kernel();
  const auto add_jail = [&](const char* level) -> sandbox::Check& {
    sandbox::Check& check = checks.emplace_back(
        sandbox::try_in_child(sys::format("{} jail", level), [&] { return try_jail(level); }));
    if (check.fix == sandbox::kSeeDoctor) check.fix.clear();
    return check;
  };
  const bool is_ready = check_host(checks);
  const bool is_confined = add_jail("full").ok;
  const bool starts = is_ready && is_confined;
  if (!is_confined) {
    sandbox::Check& weaker = add_jail("landlock");
    weaker.required = false;
    if (weaker.ok) weaker.detail = "ran a command with --isolation landlock, which is weaker";
  }

  // Most users do without this level, so it is no fault if runsc is missing.
  if (is_confined) {
    sandbox::Check& stronger = add_jail("gvisor");
    stronger.required = false;
    stronger.detail = stronger.ok ? "ran a command with --isolation gvisor, under a second kernel"
                                  : "only for that level: " + stronger.detail;
  }

  for (auto& check : containers::check_machine()) checks.push_back(std::move(check));
  for (auto& check : shims::check_path()) checks.push_back(std::move(check));

  cli::Json listed = cli::Json::array();
  std::vector<sys::Strings> rows;
  sys::Strings fixes;
  for (const auto& check : checks) {
    listed.push_back({{"name", check.name},
                      {"ok", check.ok},
                      {"required", check.required},
                      {"detail", check.detail},
                      {"cause", check.cause},
                      {"fix", check.fix}});
    rows.push_back({check.ok ? "ok" : check.required ? "FAIL" : "warn", check.name, check.detail});
    if (!check.fix.empty() && !sys::contains(fixes, check.fix)) fixes.push_back(check.fix);
  }
  if (json) {
    cli::print_json({{"ok", starts}, {"checks", listed}});
  } else {
    cli::print(cli::table(rows));
    for (const auto& fix : fixes) cli::print("\nfix: " + sys::printable(fix) + "\n");
  }
  return starts ? 0 : 1;
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {"doctor", doctor_command, "Check that this machine can run a jail"},
  };
  return kTable;
}

}  // namespace

const Feature kFeature{
    .subcommands = subcommands,
};

}  // namespace jail::doctor
