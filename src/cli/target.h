// Finds the session that a subcommand names, and connects to it. It runs outside any jail. The
// user's words are trusted; text from the session is not, and is escaped.
#pragma once

#include <chrono>

#include "cli/output.h"
#include "cli/parser.h"
#include "supervisor/session/client.h"

namespace jail::cli {

constexpr int kTimedOut = 124;

/// The session that a subcommand acts on.
struct Target {
  /// Without `word`, it is the latest session of `project`, or of the project around the working
  /// directory.
  Target(const std::optional<std::string>& word, const std::string& project);

  supervisor::Client connect() const { return {registry, found}; }
  /// Waits for the session to end, prints its supervisor's messages, and returns its exit code.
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

}  // namespace jail::cli
