#include "cli/inside.h"
#include "features/login/commands.h"
#include "features/login/settings.h"
#include "sys/error.h"
#include "terminal/messages.h"

namespace jail::login {
namespace {

// As xdg-open has them.
constexpr int kWrongCall = 1;
constexpr int kNotOpened = 4;

}  // namespace

/// Runs inside the jail, as its xdg-open. The supervisor makes every check.
int open_url_command(const cli::Call& call) {
  if (call.words.size() != 1) {
    terminal::print_notice(terminal::Tone::error, "xdg-open takes one URL");
    return kWrongCall;
  }
  std::string answer;
  try {
    // One byte too many is enough to be refused for it.
    answer = cli::ask_supervisor(kLoginSocket, call.words.front().substr(0, kMaxLoginUrlSize + 1));
  } catch (const sys::Error& error) {
    answer = error.what();
  }
  if (answer == kLoginAccepted) return 0;
  terminal::print_notice(
      terminal::Tone::error,
      "xdg-open failed: " + (answer.empty() ? "the request was dropped" : answer));
  return kNotOpened;
}

}  // namespace jail::login
