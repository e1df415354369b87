#include "cli/overview.h"

#include <algorithm>

#include "cli/commands.h"
#include "sys/format.h"

namespace jail::cli {
namespace {

constexpr const char* kIntroduction = R"(Usage: jail [OPTION...] [--] [COMMAND [ARG...]]
Runs a command, or your shell, with only the project and the hosts that it
needs. For example: jail claude, or jail --allow pypi.org codex

  -p, --profile NAME   Add a profile, such as github, apt or lockdown
      --allow HOST     Let the command reach a host
      --read PATH      Let it read a file or folder outside the project
      --write PATH     Let it write one
      --draft          Keep its changes out of the project until you apply them
  -d, --detach         Run it in the background

Subcommands, each with a --help of its own:
)";

constexpr const char* kWhereNext = R"(
Every option and subcommand: jail run --help
The reference: man jail, and man jail-profile
)";

struct Task {
  const char* title;
  const char* subcommands;
};

/// A subcommand that is in none of these is listed under "Other".
constexpr Task kTasks[] = {
    {"Review and undo", "changes apply discard undo log"},
    {"Permissions", "explain why allow questions answer learn trust"},
    {"Sessions", "sessions attach enter publish pause resume stop"},
    {"Automation", "send capture wait signal snapshot fork mcp"},
    {"Set-up", "doctor profiles shims completion clean"},
};

}  // namespace

std::string overview() {
  sys::Strings unlisted;
  for (const auto& subcommand : subcommands()) {
    if (subcommand.summary != nullptr) unlisted.emplace_back(subcommand.name);
  }
  std::string text = kIntroduction;
  const auto add_row = [&](const char* title, const sys::Strings& names) {
    if (!names.empty()) text += sys::format("  {:<21}{}\n", title, sys::join(names, ", "));
  };
  for (const Task& task : kTasks) {
    sys::Strings names;
    for (const auto& name : sys::split(task.subcommands, ' ')) {
      if (std::erase(unlisted, name) > 0) names.push_back(name);
    }
    add_row(task.title, names);
  }
  add_row("Other", unlisted);
  return text + kWhereNext;
}

}  // namespace jail::cli
