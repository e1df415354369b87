#include "features/tool_server/tools.h"

#include <climits>

#include "features/tool_server/piped_command.h"
#include "sys/format.h"

namespace jail::tool_server {
namespace {

using enum Parameter::Type;

constexpr size_t kMaxTerminals = 16;
constexpr int64_t kMaxNameSize = 40;
constexpr int64_t kMaxSeconds = 86'400;

constexpr Parameter kJail{"jail", word, "The name of a fork. Default: main", kMaxNameSize};
constexpr Parameter kNewName{"name",       word, "A new name, of letters, digits, - and _",
                             kMaxNameSize, 0,    true};
constexpr Parameter kArgv{
    "argv", words, R"(The program and its arguments. For a shell, use ["sh", "-c", "..."])",
    65'536, 0,     true};
constexpr Parameter kDirectory{"directory", word, "Where to run it. Default: the project's root",
                               PATH_MAX};
constexpr Parameter kTerminal{"terminal",   word, "The id that start returned",
                              kMaxNameSize, 0,    true};
constexpr Parameter kMaxOutput{"max_output", integer,
                               "The most bytes of each text. Of a longer one, the middle is cut",
                               1 << 20, 20'000};

sys::Task<Json> run_tool(ToolCall& call) {
  PipedCommand command;
  command.argv = call.words("argv");
  command.directory = call.text("directory");
  command.input = call.text("stdin");
  command.timeout = std::chrono::seconds(call.number("timeout_seconds"));
  command.max_output = call.number("max_output");
  sessions::Entrance entrance = co_await call.state.jails.enter(call.text("jail"), command.argv);
  co_return co_await run_piped(call.state.loop, std::move(entrance), std::move(command),
                               call.state.background, call.status);
}
constexpr Parameter kRunParameters[] = {
    kArgv,
    kDirectory,
    {"stdin", text, "Its input. Default: none", kMaxLineSize},
    {"timeout_seconds", integer, "It is killed after this long", kMaxSeconds, 600},
    kMaxOutput,
    kJail,
};

/// Forgets the oldest program that has ended, if that is needed to make room for another.
void make_room_for_terminal(ToolState& state) {
  if (state.terminals.size() < kMaxTerminals) return;
  const auto ended = std::ranges::find_if(
      state.terminals, [](const auto& entry) { return entry.second->has_ended(); });
  if (ended == state.terminals.end())
    throw sys::Error(sys::format("{} terminals are running already", kMaxTerminals), "stop one");
  state.terminals.erase(ended);
}

std::string terminal_id(int64_t number) { return sys::format("t{}", number); }

auto find_terminal(ToolCall& call) {
  const std::string id = call.text("terminal");
  const auto found = std::ranges::find_if(
      call.state.terminals, [&](const auto& entry) { return terminal_id(entry.first) == id; });
  if (found == call.state.terminals.end())
    throw sys::Error("there is no terminal " + in_quotes(id));
  return found;
}

sys::Task<Json> start_tool(ToolCall& call) {
  ToolState& state = call.state;
  const auto size = terminal::Size::fitting(static_cast<int>(call.number("rows")),
                                            static_cast<int>(call.number("columns")));
  make_room_for_terminal(state);
  sessions::Entrance entrance = co_await state.jails.enter(call.text("jail"), call.words("argv"));
  const auto program = std::make_shared<TerminalProgram>(state.loop, std::move(entrance.leader));
  co_await program->start(call.words("argv"), call.text("directory"), size);
  make_room_for_terminal(state);  // Other calls may have taken it meanwhile.
  state.terminals[++state.terminals_so_far] = program;
  Json result = {{"terminal", terminal_id(state.terminals_so_far)}};
  co_return result;
}
constexpr Parameter kStartParameters[] = {
    kArgv,
    kDirectory,
    {"rows", integer, "The terminal's height", 200, 40},
    {"columns", integer, "The terminal's width", 400, 120},
    kJail,
};

sys::Task<Json> read_tool(ToolCall& call) {
  co_return find_terminal(call)->second->read(call.flag("scrollback"), call.number("max_output"));
}
constexpr Parameter kScrollback{"scrollback", flag,
                                "Also return the last 2000 rows that have scrolled off"};
constexpr Parameter kReadParameters[] = {kTerminal, kScrollback, kMaxOutput};

sys::Task<Json> type_tool(ToolCall& call) {
  const std::shared_ptr<TerminalProgram> program = find_terminal(call)->second;
  sessions::Typing typing;
  typing.text = call.text("text");
  typing.keys = call.words("keys");
  co_await program->type(std::move(typing));
  Json result = {{"running", !program->has_ended()}};
  co_return result;
}
constexpr Parameter kTypeParameters[] = {
    kTerminal,
    {"text", text, "Typed first. Text of several lines is pasted", 128 << 10},
    {"keys", words, "Pressed after the text, such as Enter, Escape, Tab, Up or C-c", 100},
};

sys::Task<Json> wait_tool(ToolCall& call) {
  const std::shared_ptr<TerminalProgram> program = find_terminal(call)->second;
  auto waiting = program->await_text(call.text("text"));
  const std::chrono::seconds limit(call.number("timeout_seconds"));
  co_await sys::run_for(call.state.loop, limit, waiting);
  bool found = false;
  if (waiting.done()) found = co_await waiting;
  Json result = program->read(call.flag("scrollback"), call.number("max_output"));
  if (!call.text("text").empty()) result["found"] = found;
  if (!waiting.done()) result["timed_out"] = true;
  co_return result;
}
// The text is not a regular expression, because a hostile one could exhaust the server's memory.
constexpr Parameter kWaitParameters[] = {
    kTerminal,
    {"text", word, "Literal text to wait for. Default: wait for the program to end", 1000},
    {"timeout_seconds", integer, "Stop waiting after this long", kMaxSeconds, 30},
    kScrollback,
    kMaxOutput,
};

sys::Task<Json> stop_tool(ToolCall& call) {
  if (call.text("terminal").empty() == call.text("jail").empty())
    throw sys::Error("give either terminal or jail");
  if (call.text("jail").empty()) {
    const auto found = find_terminal(call);
    found->second->kill();
    call.state.terminals.erase(found);
  } else {
    call.state.jails.stop(call.text("jail"));
  }
  Json result = {{"stopped", true}};
  co_return result;
}
constexpr Parameter kStopParameters[] = {
    {"terminal", word, "The id that start returned", kMaxNameSize},
    {"jail", word, "The name of a fork", kMaxNameSize},
};

sys::Task<Json> changes_tool(ToolCall& call) {
  ChangesOrder order;
  order.paths = call.words("paths");
  order.wants_patch = call.flag("patch");
  order.max_output = call.number("max_output");
  co_return co_await call.state.jails.list_changes(call.text("jail"), std::move(order),
                                                   call.status);
}
constexpr Parameter kChangesParameters[] = {
    {"patch", flag, "Also return the content, as a diff"},
    {"paths", words, "Only these files and folders", 100},
    kMaxOutput,
    kJail,
};

sys::Task<Json> snapshot_tool(ToolCall& call) {
  co_return co_await call.state.jails.snapshot(call.text("jail"), call.text("name"), call.status);
}
constexpr Parameter kSnapshotParameters[] = {kNewName, kJail};

sys::Task<Json> fork_tool(ToolCall& call) {
  co_return co_await call.state.jails.fork(call.text("from"), call.text("name"), call.status);
}
constexpr Parameter kForkParameters[] = {
    kNewName,
    {"from", word, "The name of a jail or a snapshot. Default: main", kMaxNameSize},
};

/// Runs `jail why` inside, so the answer is exactly what a jailed command can get.
sys::Task<Json> why_tool(ToolCall& call) {
  constexpr const char* kScript =
      R"(exec "${JAIL_RUN_FOLDER:-/run/jail}/bin/jail" why --json "$@")";
  PipedCommand command;
  if (call.flag("writing")) command.argv.emplace_back("--writing");
  if (!call.text("method").empty()) command.argv.push_back("--method=" + call.text("method"));
  command.argv.emplace_back("--");
  command.argv.push_back(call.text("subject"));
  sys::Strings logged = {"jail", "why"};
  logged.insert(logged.end(), command.argv.begin(), command.argv.end());
  command.argv.insert(command.argv.begin(), {"/bin/sh", "-c", kScript, "sh"});
  command.timeout = std::chrono::minutes(1);
  command.max_output = kMaxOutput.usual;
  sessions::Entrance entrance = co_await call.state.jails.enter(call.text("jail"), logged);
  const Json ran = co_await run_piped(call.state.loop, std::move(entrance), std::move(command),
                                      call.state.background, call.status);
  const std::string printed = ran["stdout"];
  Json answer = host::is_nested_deeper(printed, kMaxJsonDepth)
                    ? Json()
                    : Json::parse(printed, nullptr, false);
  if (!answer.is_object()) throw sys::Error("`jail why` gave no answer", ran["stderr"]);
  co_return answer;
}
constexpr Parameter kWhyParameters[] = {
    {"subject", word, "A path (with a /, as in ./file), HOST[:PORT] or a URL", PATH_MAX, 0, true},
    {"writing", flag, "Ask about writing the path, not reading it"},
    {"method", word, "The HTTP method, for a URL. Default: GET", 32},
    kJail,
};

constexpr Tool kTools[] = {
    {"run",
     "Runs a command in the jail, and returns its exit code and output. Files and background "
     "processes last from one call to the next.",
     kRunParameters, run_tool},
    {"start",
     "Starts a program on a terminal in the jail, such as a server, a REPL or an editor. Returns "
     "an id for read, type, wait and stop.",
     kStartParameters, start_tool},
    {"read", "Returns the text on a terminal's screen.", kReadParameters, read_tool, true},
    {"type", "Types text, and then keys, into a terminal.", kTypeParameters, type_tool},
    {"wait",
     "Waits until a terminal shows some text or its program ends, and returns the screen. Text "
     "that is on the screen already counts.",
     kWaitParameters, wait_tool, true},
    {"stop", "Kills a terminal's program, or ends a fork. A fork's changes are kept for the user.",
     kStopParameters, stop_tool},
    {"changes",
     "Lists the files that a jail has changed. Changes in a draft, and to guarded files, reach the "
     "project only when the user runs `jail apply SESSION`.",
     kChangesParameters, changes_tool, true},
    {"snapshot", "Keeps a jail's files as they are now, to fork from later.", kSnapshotParameters,
     snapshot_tool},
    {"fork",
     "Starts another jail on a private copy of the files of a jail or a snapshot. Processes are "
     "not copied. Pass its name as `jail` to the other tools.",
     kForkParameters, fork_tool},
    {"why",
     "Says whether the jail allows a path, a host or a URL, by which rule, and how the user could "
     "allow it.",
     kWhyParameters, why_tool, true},
};

}  // namespace

std::span<const Tool> tools() { return kTools; }

}  // namespace jail::tool_server
