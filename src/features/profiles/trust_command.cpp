// `jail trust`: shows what the project's .jail.toml grants, and records the user's acceptance of
// that exact content. It refuses to run inside a jail. The file is untrusted: a command or the
// repository's author may have written it.
#include "cli/output.h"
#include "cli/run_options.h"
#include "features/profiles/commands.h"
#include "host/state.h"
#include "host/write_times.h"
#include "plan/inside.h"
#include "plan/read_policy.h"
#include "policy/layers.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::profiles {
namespace {

/// Trusts a profile or a file of settings that lies where a jailed command could write.
int trust_named_file(const host::User& user, const std::string& real_path, bool revoke) {
  const std::string shown = sys::printable(user.show(real_path));
  if (revoke) {
    const bool was_trusted = host::distrust_file(user, real_path);
    cli::print(shown + (was_trusted ? " is no longer trusted.\n" : " was not trusted.\n"));
    return 0;
  }
  const auto text = sys::read_input_file(real_path);
  if (!text) throw sys::Error("there is no file " + shown, "correct the path");
  host::trust_file(user, real_path, *text);
  cli::print(shown + " is trusted until it changes.\n");
  return 0;
}

}  // namespace

int trust_command(const cli::Call& call) {
  bool yes = false;
  bool revoke = false;
  std::string chosen;
  cli::Parser parser("trust [--yes] [--revoke] [FILE]",
                     "Accepts this project's .jail.toml, or FILE, as it is now.");
  cli::add_project_option(parser, chosen);
  parser.flag("-y,--yes", "Do not ask", yes);
  parser.flag("--revoke", "Take the trust back", revoke);
  const sys::Strings named = parser.parse(call.words, 1);

  const host::User user = host::User::current();
  if (plan::is_inside()) {
    throw sys::Error("trust cannot be given from inside a jail", "run jail trust outside");
  }
  if (!named.empty() && sys::name_of(named.front()) != ".jail.toml") {
    const std::string path = sys::join_path(host::current_directory(), named.front());
    return trust_named_file(user, sys::resolve(path).real, revoke);
  }
  if (!named.empty())
    throw sys::Error("a .jail.toml is trusted with its project", "run jail trust there");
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
