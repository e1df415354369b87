#include "cli/commands.h"
#include "cli/output.h"
#include "cli/run_options.h"
#include "features/approvals/commands.h"
#include "features/audit/commands.h"
#include "features/changes/commands.h"
#include "features/cleanup/commands.h"
#include "features/doctor/commands.h"
#include "features/explain/commands.h"
#include "features/login/commands.h"
#include "features/profiles/commands.h"
#include "features/services/service_jail.h"
#include "features/sessions/commands.h"
#include "git/jailed_git.h"
#include "supervisor/session/screen_process.h"

namespace jail::cli {
namespace {

/// Options may come before a subcommand's name, as in `jail -C app explain`.
size_t first_word(const sys::Strings& words) {
  if (words.empty() || !words.front().starts_with('-')) return 0;
  plan::Request unused;
  Parser parser("", "");
  add_run_options(parser, unused);
  for (const char* name : {"--version", "-d,--detach", "--attach"}) parser.flag(name, "", [] {});
  return parser.count_options(words);
}

}  // namespace

std::vector<Subcommand> subcommands() {
  return {
      {"run", run, "Run a command; the default"},
      {"__open-url", login::open_url_command, nullptr},
      {"sessions", sessions::sessions_command, "List the sessions that are running"},
      {"attach", attach, "Connect this terminal to a session"},
      {"enter", sessions::enter_command, "Run a shell or a command in a session's jail"},
      {"send", sessions::send_command, "Type text and keys into a session"},
      {"capture", sessions::capture_command, "Print a session's screen"},
      {"wait", sessions::wait_command, "Wait for a session's end, or for text on its screen"},
      {"signal", sessions::signal_command, "Send a signal to a session's command"},
      {"pause", sessions::pause_command, "Freeze a session"},
      {"resume", sessions::resume_command, "Thaw a session"},
      {"stop", sessions::stop_command, "End a session"},
      {"publish", sessions::publish_command, "Open a port of a session on the host's loopback"},
      {"allow", approvals::allow_command, "Grant a host or a path to a running session"},
      {"host-run", approvals::host_run_command,
       "From inside: ask for a command of the profile's to run outside"},
      {"clean", cleanup::clean_command, "Remove old sessions, homes, logs and undo records"},
      {supervisor::kScreenSubcommand, [](const cli::Call&) { return supervisor::serve_screen(); },
       nullptr},
      {services::kServiceSubcommand,
       [](const cli::Call& call) -> int { services::serve_service(call.inherited); }, nullptr},
      {"explain", explain::explain_command, "Show what a run would get, and why"},
      {"why", explain::why_command,
       "Say whether a path, host or URL is allowed, and by which rule"},
      {"learn", explain::learn_command, "Run a command, and write the profile that it lacked"},
      {"log", audit::log_command, "Show or verify a session's audit log"},
      {"profiles", profiles::profiles_command, "List, show, check and import profiles"},
      {"trust", profiles::trust_command, "Accept this project's .jail.toml"},
      {"changes", changes::changes_command, "Show what a session changed, drafted or had held"},
      {"apply", changes::apply_command, "Accept a draft, or held changes"},
      {"discard", changes::discard_command, "Drop a draft, or held changes"},
      {"undo", changes::undo_command, "Put the project back as it was before a run"},
      {"snapshot", changes::snapshot_command, "Keep a session's files and home, to fork from"},
      {"fork", changes::fork_command, "Start a new draft from a session or a snapshot"},
      {git::kGitSubcommand, jailed_git, nullptr},
      {"doctor", doctor::doctor_command, "Check that this machine can run a jail"},
      {"completion", completion, "Print the completion script for a shell"},
      {"__complete", complete, nullptr},
  };
}

std::string list_subcommands() {
  std::vector<sys::Strings> rows;
  for (const auto& subcommand : subcommands()) {
    if (subcommand.summary != nullptr) rows.push_back({subcommand.name, subcommand.summary});
  }
  return table(rows);
}

int dispatch(Call call) {
  const size_t at = first_word(call.words);
  for (const auto& subcommand : subcommands()) {
    if (at == call.words.size() || call.words[at] != subcommand.name) continue;
    call.words.erase(call.words.begin() + static_cast<ptrdiff_t>(at));
    return subcommand.function(call);
  }
  return run(call);
}

}  // namespace jail::cli
