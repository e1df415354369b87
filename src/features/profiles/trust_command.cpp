// `jail trust`: shows what the project's .jail.toml grants, and records the user's acceptance of
// that exact content. It refuses to run inside a jail. The file is untrusted: a command or the
// repository's author may have written it.
#include "cli/output.h"
#include "cli/run_options.h"
#include "features/profiles/commands.h"
#include "host/state.h"
#include "plan/inside.h"
#include "plan/read_policy.h"
#include "policy/layers.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::profiles {

int trust_command(const cli::Call& call) {
  bool yes = false;
  bool revoke = false;
  std::string chosen;
  cli::Parser parser("trust [--yes] [--revoke]", "Accepts this project's .jail.toml as it is now.");
  cli::add_project_option(parser, chosen);
  parser.flag("-y,--yes", "Do not ask", yes);
  parser.flag("--revoke", "Take the trust back", revoke);
  parser.parse(call.words, 0);

  const host::User user = host::User::current();
  if (plan::is_inside()) {
    throw sys::Error("trust cannot be given from inside a jail", "run jail trust outside");
  }
  const host::Project project = host::require_project(user, chosen);
  const std::string& root = project.root.real;
  const std::string file = sys::printable(user.show(root + "/.jail.toml"));
  if (revoke) {
    cli::print(
        sys::format("{} {}.\n", file,
                    host::revoke_trust(user, root) ? "is no longer trusted" : "was not trusted"));
    return 0;
  }
  const auto profile = plan::project_profile(project);
  if (!profile)
    throw sys::Error(sys::format("there is no {}", file), "write one; see jail-profile(5)");

  plan::check_against_ceiling(*profile, user, project);
  std::vector<sys::Strings> rows;
  for (const auto& grant : policy::grants_of(*profile, plan::catalog_of(user))) {
    rows.push_back({grant.value, user.show(grant.origin.str())});
  }
  cli::print(rows.empty() ? file + " grants nothing.\n" : file + " grants:\n" + cli::table(rows));
  if (!yes && !rows.empty() && !terminal::can_ask()) {
    throw sys::Error("there is no terminal to ask on", "to accept these grants: jail trust --yes");
  }
  if (!yes && !rows.empty() && !terminal::confirm("trust it?")) return 1;
  host::record_trust(user, root, profile->text);
  cli::print("Trusted until it changes.\n");
  return 0;
}

}  // namespace jail::profiles
