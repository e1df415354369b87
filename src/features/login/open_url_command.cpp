#include "cli/inside.h"
#include "features/login/commands.h"
#include "features/login/open_url_protocol.h"
#include "ipc/channel.h"
#include "sys/error.h"
#include "terminal/messages.h"

namespace jail::login {
namespace {

// As xdg-open has them.
constexpr int kWrongCall = 1;
constexpr int kNotOpened = 4;

/// Throws the reason unless the supervisor accepts it.
void ask_to_open(const std::string& url) {
  const ipc::Channel<OpenUrl, OpenUrlReply> supervisor(cli::connect_to_supervisor(kLoginSocket));
  // One byte too many is enough to be refused for it.
  supervisor.send({url.substr(0, kMaxLoginUrlSize + 1)});
  const std::optional<OpenUrlReply> reply = supervisor.receive();
  if (!reply) throw sys::Error("the request was dropped");
  if (const auto* refusal = std::get_if<sys::Error>(&*reply)) throw *refusal;
}

}  // namespace

/// Runs inside the jail, as its xdg-open. The supervisor makes every check.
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
