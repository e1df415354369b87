// `jail __open-url`, which runs inside the jail as its xdg-open. It only passes the URL on. The
// supervisor makes every check, and trusts nothing that this sends.

#include "cli/inside.h"
#include "features/login/commands.h"
#include "features/login/open_url_protocol.h"
#include "ipc/channel.h"
#include "sys/error.h"
#include "terminal/messages.h"

namespace jail::login {
namespace {

// The exit codes of xdg-open.
constexpr int kWrongCall = 1;
constexpr int kNotOpened = 4;

/// Throws the reason unless the supervisor accepts it.
void ask_to_open(const std::string& url) {
  const ipc::Channel<OpenUrl, OpenUrlReply> supervisor(cli::connect_to_supervisor(kLoginSocket));
  // One byte over the limit is enough for the supervisor to refuse it as too long.
  supervisor.send({url.substr(0, kMaxLoginUrlSize + 1)});
  const std::optional<OpenUrlReply> reply = supervisor.receive();
  if (!reply)
    throw sys::Error("jail closed the connection without an answer",
                     "try again: too many requests may be waiting");
  if (const auto* refusal = std::get_if<sys::Error>(&*reply)) throw *refusal;
}

}  // namespace

int open_url_command(const cli::Call& call) {
  if (call.words.size() != 1) {
    terminal::print_notice(terminal::Tone::error, "xdg-open takes one URL");
    return kWrongCall;
  }
  try {
    ask_to_open(call.words.front());
    return 0;
  } catch (const sys::Error& error) {
    terminal::print_notice(terminal::Tone::error, std::string("xdg-open failed: ") + error.what());
    return kNotOpened;
  }
}

}  // namespace jail::login
