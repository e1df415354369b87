// `jail send`, `capture` and `wait`, which run in the user's terminal. Their words are trusted;
// screen text comes from the command and is escaped.

#include <unistr.h>

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/target.h"
#include "features/sessions/commands/commands.h"
#include "features/sessions/text_pattern.h"
#include "plan/redactor.h"
#include "sys/files.h"
#include "sys/format.h"
#include "terminal/messages.h"
#include "terminal/tokenizer.h"

namespace jail::sessions {
namespace {

using std::chrono::milliseconds;
using supervisor::Client;

constexpr size_t kMaxTextSize = size_t{128} << 10;
/// Before each key, the session waits nearly this long for a command that does not read.
constexpr std::chrono::seconds kTimePerKey{4};

/// What a session that has ended left on its screen.
std::string last_text(cli::Target& target, bool scrollback) {
  target.found.await_end();
  return plan::Redactor::standard().sentence(target.registry.read(
      target.found, scrollback ? supervisor::kScrollbackSuffix : supervisor::kScreenSuffix));
}

std::string with_styles_only(std::string_view text) {
  std::string safe;
  terminal::Tokenizer().feed(text, [&](terminal::Token token) {
    const bool style = token.kind == terminal::Token::Kind::csi && token.bytes.back() == 'm' &&
                       token.bytes[2] == '0';
    safe += style ? std::string(token.bytes) : cli::printable_lines(token.bytes);
  });
  return safe;
}

int time_is_up(const cli::Target& target, const std::string& what) {
  terminal::print_notice(
      terminal::Tone::error,
      sys::format("the time is up, and session {} has not {}", target.found.label(), what));
  return cli::kTimedOut;
}

int await_text(cli::Target& target, const std::string& expression, bool scrollback,
               std::optional<milliseconds> limit) {
  const TextPattern pattern(expression);
  cli::Json params = {{"for", expression}, {"scrollback", scrollback}};
  if (limit) params["timeout_ms"] = limit->count();
  const auto timeout = limit ? std::optional(*limit + Client::kDefaultTimeout) : std::nullopt;
  std::optional<std::string> match;
  try {
    match = target.connect().call("wait", params, timeout)["match"].get<std::string>();
  } catch (const sys::Error& error) {
    if (error.code() == Client::kTimedOut) return time_is_up(target, "shown " + expression);
    if (error.code() != Client::kEnded) throw;
    match = pattern.find(last_text(target, scrollback));
  }
  if (match) {
    cli::print(cli::printable_lines(*match) + "\n");
    return 0;
  }
  terminal::print_notice(
      terminal::Tone::error,
      sys::format("session {} has ended without showing {}", target.found.label(), expression));
  return 1;
}

}  // namespace

int send_command(const cli::Call& call) {
  constexpr const char* kUsage = "send SESSION [TEXT] [--enter] [--key KEY]...";
  sys::Strings keys;
  bool paste = false;
  bool from_input = false;
  cli::Parser parser(kUsage, "Types text into a session's terminal, and then keys.");
  parser.flag("--enter", "Press Enter", [&] { keys.emplace_back("Enter"); });
  parser.option("-k,--key", "KEY", "Press a key, such as Escape, Up, C-c or S-Tab",
                [&](const std::string& key) { keys.push_back(key); });
  parser.flag("--paste", "Paste the text; the default if it has several lines", paste);
  parser.flag("--stdin", "Take the text from standard input", from_input);
  sys::Strings words = parser.parse(call.words, 2);
  if (from_input) words.push_back(sys::read_all(STDIN_FILENO, "the text", kMaxTextSize));
  if (words.size() == 1 && !from_input && !keys.empty()) words.emplace_back();
  if (words.size() != 2)
    throw sys::Error("name a session and what to send", sys::format("usage: jail {}", kUsage));
  const std::string& text = words[1];
  if (::u8_check(reinterpret_cast<const uint8_t*>(text.data()), text.size()) != nullptr)
    throw sys::Error("the text is not UTF-8", "pass other data through: jail enter");
  Client client = cli::Target(words[0], "").connect();
  client.call("send", {{"text", text}, {"paste", paste}, {"keys", keys}},
              Client::kDefaultTimeout + kTimePerKey * std::ssize(keys));
  return 0;
}

int capture_command(const cli::Call& call) {
  bool scrollback = false;
  bool styled = false;
  bool joined = false;
  bool json = false;
  cli::Parser parser("capture [SESSION] [--scrollback]", "Prints what is on a session's screen.");
  parser.flag("--scrollback", "Also what has scrolled off it", scrollback);
  parser.flag("--styled", "Keep colours and other attributes", styled);
  parser.flag("--join", "Join each full row with the next", joined);
  parser.flag("--json", "Print JSON", json);
  cli::Target target = cli::parse_target(parser, call.words);
  std::string text;
  try {
    text = target.connect().call(
        "capture", {{"scrollback", scrollback}, {"styled", styled}, {"joined", joined}})["text"];
  } catch (const sys::Error& error) {
    if (error.code() != Client::kEnded || target.found.state == supervisor::Record::State::dead)
      throw;
    text = last_text(target, scrollback);
  }
  json ? cli::print_json({{"session", target.found.id}, {"text", text}})
       : cli::print(with_styles_only(text));
  return 0;
}

int wait_command(const cli::Call& call) {
  std::optional<std::string> expression;
  std::optional<milliseconds> limit;
  bool scrollback = false;
  cli::Parser parser("wait [SESSION] [--for REGEX] [--timeout DUR]",
                     "Waits for a session to end, and exits with its status.");
  parser.option("--for", "REGEX", "Wait for this on its screen instead, and print the match",
                [&](const std::string& text) { expression = text; });
  parser.flag("--scrollback", "Look for it in what had scrolled off before, too", scrollback);
  cli::add_duration(parser, "--timeout", "Give up after this long, with status 124", limit);
  cli::Target target = cli::parse_target(parser, call.words);
  if (expression) return await_text(target, *expression, scrollback, limit);
  if (!target.found.await_end(limit)) return time_is_up(target, "ended");
  return target.conclude();
}

}  // namespace jail::sessions
