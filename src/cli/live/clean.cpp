#include <nlohmann/json.hpp>

#include "cli/live/commands.h"
#include "cli/live/target.h"
#include "cli/output.h"
#include "policy/amounts.h"
#include "session/live/leftovers.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::cli::live {
namespace {

using session::Leftover;

std::string list(const std::vector<Leftover>& leftovers) {
  std::vector<sys::Strings> rows;
  for (const Leftover& leftover : leftovers) {
    const int64_t days = (::time(nullptr) - leftover.last_used) / 86400;
    rows.push_back({leftover.kind, leftover.name, policy::show_size(leftover.bytes),
                    days <= 0 ? "used today" : sys::format("unused for {}d", days)});
  }
  return table(rows);
}

}  // namespace

int clean(const Call& call) {
  std::optional<std::chrono::milliseconds> age = std::chrono::days(30);
  bool held = false;
  bool yes = false;
  bool json = false;
  Parser parser("clean [--older-than DUR] [--yes]",
                "Shows ended sessions, private homes, logs and undo records that have long been "
                "unused, and offers to remove them.");
  add_duration(parser, "--older-than", "How long that is; default: 30d", age);
  parser.flag("--held", "Also held changes that you have not reviewed", held);
  parser.flag("-y,--yes", "Remove them without asking", yes);
  parser.flag("--json", "Print JSON, and never ask", json);
  parser.parse(call.words, 0);
  if (!age) throw sys::Error("--older-than takes a length of time", "for all, write 0");

  const workspace::User user = workspace::User::current();
  std::vector<Leftover> leftovers = session::find_leftovers(user, *age);
  const size_t spared = std::erase_if(
      leftovers, [&](const Leftover& leftover) { return leftover.kind == "held" && !held; });
  if (!json) print(list(leftovers));
  if (!json && !yes && !leftovers.empty()) {
    const auto answer = terminal::ask("Remove these? A home holds its agent's login and history.");
    if (!answer)
      terminal::say(terminal::Tone::notice, "nothing was removed", {"to do so, add --yes"});
    yes = answer.value_or(false);
  }
  int status = 0;
  Json listed = Json::array();
  for (const Leftover& leftover : leftovers) {
    bool removed = false;
    try {
      removed = yes && leftover.remove();
    } catch (const sys::Error& error) {
      terminal::say(error);
      status = 1;
    }
    listed.push_back({{"kind", leftover.kind},
                      {"name", leftover.name},
                      {"path", leftover.path},
                      {"bytes", leftover.bytes},
                      {"removed", removed}});
  }
  if (json) print_json(listed);
  if (spared > 0 && !json) {
    terminal::say(
        terminal::Tone::notice,
        sys::format("kept the unreviewed changes of {} run{}", spared, spared == 1 ? "" : "s"),
        {"see: jail changes    to remove them too, add --held"});
  }
  return status;
}

}  // namespace jail::cli::live
