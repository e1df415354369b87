#pragma once

#include <chrono>

#include "cli/parser.h"
#include "supervisor/session/client.h"

namespace jail::cli {

constexpr int kTimedOut = 124;

/// The session that a subcommand acts on.
struct Target {
  /// Without a word, it is the latest of `project`, or of the project around here.
  Target(const std::optional<std::string>& word, const std::string& project);

  supervisor::Client connect() const { return {registry, found}; }
  /// Waits for its end, shows what its supervisor had to say, and returns its exit code.
  int conclude();

  host::User user;
  supervisor::Registry registry;
  supervisor::Found found;
};

/// For `jail VERB [SESSION]`. Adds -C, and parses.
Target parse_target(Parser& parser, const sys::Strings& words);

/// An option that takes a duration. "none" leaves `value` empty.
void add_duration(Parser& parser, const std::string& name, const std::string& help,
                  std::optional<std::chrono::milliseconds>& value);

/// Text from inside a jail, with all that could act on a terminal escaped but for line ends.
std::string printable_lines(std::string_view text);

}  // namespace jail::cli
