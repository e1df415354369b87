// The table of subcommands, and the choice of one from the command line. It runs in each process
// that executes jail's binary, inside a jail or outside, and trusts its own command line.

#include "cli/commands.h"

#include <algorithm>
#include "cli/output.h"
#include "cli/overview.h"
#include "cli/run_options.h"
#include "feature_table.h"
#include "git/jailed_git.h"
#include "net/egress.h"
#include "proxy/server.h"
#include "sandbox/gvisor/guest.h"
#include "sandbox/landlock_only/reaper.h"
#include "sandbox/proxy_confinement.h"
#include "supervisor/session/screen_process.h"
#include "supervisor/start_detached.h"

namespace jail::cli {
namespace {

/// Options may come before a subcommand's name, as in `jail -C app explain`.
size_t first_word(const sys::Strings& words) try {
  if (words.empty() || !words.front().starts_with('-')) return 0;
  plan::Request unused;
  Parser parser("", "");
  add_run_options(parser, unused);
  for (const char* name : {"--version", "-d,--detach", "--attach"}) parser.flag(name, "", [] {});
  return parser.count_options(words);
} catch (const sys::Error&) {
  return 0;  // run() names the wrong option.
}

int serve_proxy(const Call& /*call*/) {
  proxy::serve(sys::Fd(STDIN_FILENO), sandbox::confine_proxy);
  ::_exit(0);  // Exit handlers may make calls that its filter forbids.
}

}  // namespace

std::vector<Subcommand> subcommands() {
  std::vector<Subcommand> all = {
      {"run", run, "Run a command; the default"},
      {"attach", attach, "Connect this terminal to a session"},
      {"completion", completion, "Print the completion script for a shell"},
      {"__complete", complete, nullptr},
      {git::kGitSubcommand, jailed_git, nullptr},
      {supervisor::kScreenSubcommand, [](const Call&) { return supervisor::serve_screen(); },
       nullptr},
      {net::kProxySubcommand, serve_proxy, nullptr},
      {supervisor::kSupervisorSubcommand,
       [](const Call& call) { return supervisor::supervise_detached(call.inherited); }, nullptr},
      {sandbox::kReaperSubcommand,
       [](const Call& call) -> int { sandbox::run_reaper(call.inherited); }, nullptr},
      {sandbox::gvisor::kGuestSubcommand, [](const Call&) { return sandbox::gvisor::run_guest(); },
       nullptr},
  };
  for (const Feature* feature : features()) {
    if (feature->subcommands != nullptr)
      std::ranges::copy(feature->subcommands(), std::back_inserter(all));
  }
  return all;
}

std::string list_subcommands() {
  std::vector<sys::Strings> rows;
  for (const auto& subcommand : subcommands()) {
    if (subcommand.summary != nullptr) rows.push_back({subcommand.name, subcommand.summary});
  }
  std::sort(rows.begin() + 1, rows.end());
  return table(rows);
}

int dispatch(Call call) {
  const size_t at = first_word(call.words);
  for (const auto& subcommand : subcommands()) {
    if (at == call.words.size() || call.words[at] != subcommand.name) continue;
    call.words.erase(call.words.begin() + static_cast<ptrdiff_t>(at));
    return subcommand.function(call);
  }
  if (at > 0 && at == call.words.size() &&
      (call.words.back() == "--help" || call.words.back() == "-h")) {
    print(overview());
    return 0;
  }
  return run(call);
}

}  // namespace jail::cli
