// `jail signal`, `pause`, `resume`, `stop` and `publish`. Each runs in the user's terminal, and
// turns its trusted words into a call on a session's control socket.

#include <charconv>
#include <cstring>
#include <nlohmann/json.hpp>

#include "cli/run_options.h"
#include "cli/target.h"
#include "features/sessions/commands/commands.h"
#include "features/sessions/operations/publish.h"
#include "policy/entries.h"
#include "policy/keys.h"
#include "sandbox/jail.h"
#include "sys/format.h"

namespace jail::sessions {
namespace {

using std::chrono::milliseconds;
using supervisor::Client;

int signal_named(const std::string& word) {
  int number = 0;
  const char* end = word.data() + word.size();
  if (std::from_chars(word.data(), end, number).ptr == end && number > 0 && number <= SIGRTMAX)
    return number;
  for (number = 1; number < SIGRTMIN; ++number) {
    const char* name = ::sigabbrev_np(number);
    if (name == nullptr) continue;
    if (sys::lower(word) == sys::lower(name) || sys::lower(word) == "sig" + sys::lower(name))
      return number;
  }
  throw sys::Error(sys::format("there is no signal called {}", word),
                   "write it like TERM, SIGUSR1 or 9");
}

sys::Strings two_words(cli::Parser& parser, const cli::Call& call, const char* usage) {
  sys::Strings words = parser.parse(call.words, 2);
  if (words.size() == 2) return words;
  throw sys::Error("an argument is missing", sys::format("usage: jail {}", usage));
}

int call_on(const cli::Call& call, const char* method, const char* summary) {
  cli::Parser parser(sys::format("{} [SESSION]", method), summary);
  cli::parse_target(parser, call.words).connect().call(method, {});
  return 0;
}

/// Waits for the session to end. A supervisor that the shell has suspended is continued, and one
/// that hangs is killed.
void await_supervisor_exit(supervisor::Found& found, const Client& client, milliseconds grace) {
  constexpr milliseconds kLook{200};
  constexpr milliseconds kSlack{20'000};
  for (milliseconds waited{0}; !found.await_end(kLook); waited += kLook) {
    if (client.is_suspended()) client.signal(SIGCONT);
    if (waited > grace + kSlack) client.signal(SIGKILL);
  }
}

}  // namespace

int signal_command(const cli::Call& call) {
  constexpr const char* kUsage = "signal SESSION SIG [--group]";
  bool group = false;
  cli::Parser parser(kUsage, "Sends a signal, by name or number, to a session's command.");
  parser.flag("--group", "To its whole process group", group);
  const sys::Strings words = two_words(parser, call, kUsage);
  const int number = signal_named(words[1]);
  cli::Target(words[0], "").connect().call("signal", {{"signal", number}, {"group", group}});
  return 0;
}

int pause_command(const cli::Call& call) {
  return call_on(call, "pause", "Stops every process of a session, until jail resume.");
}

int resume_command(const cli::Call& call) {
  return call_on(call, "resume", "Continues a paused session.");
}

int stop_command(const cli::Call& call) {
  std::optional<milliseconds> given = sandbox::kGrace;
  cli::Parser parser(
      "stop [SESSION] [--grace DUR]",
      "Sends SIGTERM to every process of a session, and SIGKILL to those that stay.");
  cli::add_duration(parser, "--grace", "The time between the two; default: 5s", given);
  cli::Target target = cli::parse_target(parser, call.words);
  const milliseconds grace = std::min(given.value_or(milliseconds::max()), milliseconds(INT32_MAX));
  try {
    Client client = target.connect();
    client.notify("stop", {{"grace_ms", grace.count()}});
    await_supervisor_exit(target.found, client, grace);
  } catch (const sys::Error& error) {
    if (error.code() != Client::kEnded) throw;
  }
  target.found.await_end();
  if (target.found.status) target.conclude();
  // The command is on another machine and may still run. connect() throws an error that says so.
  if (!target.found.status && sys::contains(target.found.options, "remote.on")) target.connect();
  return 0;
}

int publish_command(const cli::Call& call) {
  constexpr const char* kUsage = "publish [SESSION] [HOSTPORT:]PORT [--remove]";
  PublishRequest request;
  cli::Parser parser(kUsage,
                     "Makes a port of a running session reachable on your machine's localhost.");
  parser.flag("--remove", "Stop publishing that port", request.remove);
  cli::add_project_option(parser, request.project);
  const sys::Strings words = parser.parse(call.words, 2);
  if (words.empty())
    throw sys::Error("name a port", "`jail sessions` lists those that have a server, in brackets");
  if (words.size() == 2) request.session = words.front();
  request.port = policy::published_port(policy::option_item("", "publish", words.back()).value);
  publish_session_port(host::User::current(), request);
  return 0;
}

}  // namespace jail::sessions
