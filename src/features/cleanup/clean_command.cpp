#include "features/cleanup/clean_command.h"

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/target.h"
#include "features/cleanup/operations/clean.h"
#include "policy/amounts.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::cleanup {
namespace {

std::string list(const std::vector<UnusedState>& unused_state) {
  std::vector<sys::Strings> rows;
  for (const UnusedState& unused : unused_state) {
    const int64_t days = (::time(nullptr) - unused.last_used) / 86400;
    rows.push_back({unused.kind, unused.name, policy::show_size(unused.bytes),
                    days <= 0 ? "used today" : sys::format("unused for {}d", days)});
  }
  return cli::table(rows);
}

}  // namespace

int clean_command(const cli::Call& call) {
  std::optional<std::chrono::milliseconds> age = std::chrono::days(30);
  bool held = false;
  bool containers = false;
  bool only_system = false;
  bool yes = false;
  bool json = false;
  cli::Parser parser("clean [--older-than DUR] [--yes]",
                     "Shows ended sessions, private homes, system layers, logs and undo records "
                     "that have long been unused, and offers to remove them.");
  cli::add_duration(parser, "--older-than", "Unused for this long; default: 30d", age);
  parser.flag("--held", "Also held changes that you have not reviewed", held);
  parser.flag("--containers", "Only the images and volumes of containers, of any age", containers);
  parser.flag("--system", "Only this project's system layer, whatever its age", only_system);
  parser.flag("-y,--yes", "Remove them without asking", yes);
  parser.flag("--json", "Print JSON, and never ask", json);
  parser.parse(call.words, 0);
  if (!age)
    throw sys::Error("--older-than takes a length of time",
                     "write it like 7d or 12h, or 0 for any age");

  const host::User user = host::User::current();
  const CleanPreview preview = preview_clean(user, {*age, held, containers, only_system});
  const auto& [unused_state, spared] = preview;
  if (!json) cli::print(list(unused_state));
  if (!json && only_system && unused_state.empty()) {
    terminal::print_notice(terminal::Tone::notice,
                           "this project has no system layer, or a run is using it");
  }
  if (!json && !yes && !unused_state.empty()) {
    const auto answer =
        terminal::ask(only_system ? "Remove these, with all that was installed?"
                                  : "Remove these? A home holds its agent's login and history.");
    if (!answer)
      terminal::print_notice(terminal::Tone::notice, "nothing was removed",
                             {"to remove them, add --yes"});
    yes = answer.value_or(false);
  }
  int status = 0;
  cli::Json listed = cli::Json::array();
  const auto removals = yes ? carry_out_clean(preview) : std::vector<Removal>(unused_state.size());
  for (size_t index = 0; index < removals.size(); ++index) {
    const UnusedState& unused = unused_state[index];
    const auto& [removed, error] = removals[index];
    if (error) {
      terminal::print_notice(*error);
      status = 1;
    }
    listed.push_back({{"kind", unused.kind},
                      {"name", unused.name},
                      {"path", unused.path},
                      {"bytes", unused.bytes},
                      {"removed", removed}});
  }
  if (json) cli::print_json(listed);
  if (spared > 0 && !json) {
    terminal::print_notice(
        terminal::Tone::notice,
        sys::format("kept the unreviewed changes of {} run{}", spared, spared == 1 ? "" : "s"),
        {"see: jail changes    to remove them too, add --held"});
  }
  return status;
}

}  // namespace jail::cleanup
