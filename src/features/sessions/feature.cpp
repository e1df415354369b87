#include "features/sessions/feature.h"

#include "features/sessions/commands/commands.h"
#include "features/sessions/methods.h"
#include "features/sessions/server_notices.h"

namespace jail::sessions {
namespace {

std::span<const supervisor::Method> methods() {
  static const std::vector<supervisor::Method> all = [] {
    std::vector<supervisor::Method> rows(process_methods().begin(), process_methods().end());
    rows.insert(rows.end(), terminal_methods().begin(), terminal_methods().end());
    return rows;
  }();
  return all;
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {"sessions", sessions_command, "List the sessions that are running"},
      {"enter", enter_command, "Run a shell or a command in a session's jail"},
      {"send", send_command, "Type text and keys into a session"},
      {"capture", capture_command, "Print a session's screen"},
      {"wait", wait_command, "Wait for a session's end, or for text on its screen"},
      {"signal", signal_command, "Send a signal to a session's command"},
      {"pause", pause_command, "Pause every process of a session"},
      {"resume", resume_command, "Continue a paused session"},
      {"stop", stop_command, "End a session"},
      {"publish", publish_command, "Let your machine reach a port in a session"},
  };
  return kTable;
}

}  // namespace

const Feature kFeature{
    .start = start_server_notices,
    .methods = methods,
    .subcommands = subcommands,
};

}  // namespace jail::sessions
