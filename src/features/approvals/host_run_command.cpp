// `jail host-run`, which runs inside the jail. It asks the supervisor to run a host command and
// prints the output. The supervisor makes every check, and trusts nothing that this sends.

#include "cli/inside.h"
#include "cli/parser.h"
#include "features/approvals/commands.h"
#include "features/approvals/host_run_protocol.h"
#include "ipc/channel.h"
#include "plan/inside.h"
#include "sys/files.h"

namespace jail::approvals {
namespace {

sys::Fd connect_for_host_run() try {
  return cli::connect_to_supervisor(host_run::kSocket);
} catch (const sys::Error& error) {
  if (error.code() != ENOENT) throw;
  throw sys::Error(
      plan::is_inside() ? "this jail has no host commands" : "this works only inside a jail",
      "a profile defines them with [[host_command]]");
}

}  // namespace

int host_run_command(const cli::Call& call) {
  cli::Parser parser("host-run NAME",
                     "From inside a jail: asks for a host command of the profile.");
  const sys::Strings words = parser.parse(call.words, 1);
  if (words.empty()) throw sys::Error("name a host command", "usage: jail host-run NAME");
  const ipc::Channel<host_run::Request, host_run::Reply> supervisor(connect_for_host_run());
  supervisor.send({words[0]});
  while (const auto reply = supervisor.receive()) {
    if (const auto* exited = std::get_if<host_run::Exited>(&*reply)) return exited->code;
    if (const auto* refusal = std::get_if<sys::Error>(&*reply)) throw *refusal;
    const auto& [is_stderr, bytes] = std::get<host_run::Output>(*reply);
    sys::write_all(is_stderr ? STDERR_FILENO : STDOUT_FILENO, bytes, "the output");
  }
  throw sys::Error("jail closed the connection without an answer",
                   "try again: too many requests may be waiting");
}

}  // namespace jail::approvals
