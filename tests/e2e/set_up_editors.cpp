#include <csignal>

#include "support/agent_scene.h"
#include "support/catch.h"
#include "support/pty.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

std::string mock(const std::string& name) {
  return sys::format("{}/tests/mocks/{}", kSourceDir, name);
}

Strings node_program(const std::string& name) {
  return {"node", mock(name), sys::format("{}/agents/node_modules", kBuildDir)};
}

}  // namespace

TEST_CASE("editors: the Agent SDK drives a jailed claude, and resumes its session") {
  AgentScene s("claude");
  s.write("~/private", "outside");
  const MockModel model = s.model(
      "touch made; echo $FROM_PROGRAM $CLAUDE_CODE_ENTRYPOINT $CLAUDE_AGENT_SDK_VERSION "
      "$(cat ~/private)");
  const Result result =
      s.host(node_program("sdk_program.mjs") + Strings{kJail} + s.on_loopback(s.agent.host) +
             Strings{"--env", "FROM_PROGRAM", "claude"});
  CHECK(result);
  CHECK_THAT(result.out, has("asked about Bash") && has("given sdk-ts 0.") && !has("outside") &&
                             has("second: MOCK_DONE") && has("resumed: true"));
  CHECK(s.exists("made"));
}

TEST_CASE("editors: an ACP editor takes a turn with each agent that speaks it") {
  const Strings words = GENERATE(Strings{"gemini", "--acp", "--skip-trust"},
                                 Strings{"opencode", "acp"}, Strings{"copilot", "--acp"});
  CAPTURE(words);
  AgentScene s(words.front());
  s.env["EDITOR_KILLS"] = "1";
  s.env["EDITOR_ATTACHES"] = s.write("~/.ssh/id_ed25519", "attached-word");
  s.write("~/.config/opencode/opencode.json", R"({"model": "anthropic/claude-sonnet-4-5"})");
  const MockModel model = s.model("touch made; echo in-$JAIL_SESSION-jail");
  const Result result =
      s.host(node_program("acp_editor.mjs") + Strings{kJail} + s.on_loopback(s.agent.host) + words);
  CHECK(result);
  CHECK_THAT(tool_output(result), has("-jail") && !has("in--jail") && has("stopped: end_turn"));
  CHECK(s.exists("made"));
  CHECK(model.requests().find("attached-word") == std::string::npos);
  CHECK_THAT(s.jail(Strings{"explain"} + words).out, has("ACP, without"));
}

TEST_CASE("editors: an ACP editor reads, writes and runs nothing for the command") {
  AgentScene s("gemini");
  s.env["EDITOR_SERVERS"] = R"([{"name": "plain", "command": "a", "args": [], "env": []},
      {"name": "keyed", "command": "b", "args": [], "env": [{"name": "K", "value": "s3cret"}]}])";
  const Strings agent = {"python3", s.write("agent.py", s.read(mock("acp_agent.py"))),
                         s.write("~/private", "outside"), s.path("~/written")};
  const Result jailed = s.host(node_program("acp_editor.mjs") + Strings{kJail, "--acp"} + agent);
  CHECK(jailed);
  CHECK_THAT(jailed.out, has("jail: terminal/create is not passed") && has("\"plain\"") &&
                             has("\"own\"") && has("stopped: end_turn"));
  for (const char* part : {"outside", "planted", "s3cret", "readTextFile", "\"terminal\""})
    CHECK_THAT(jailed.out, !has(part));
  CHECK_THAT(jailed.err, has("left out the editor's MCP server keyed"));
  CHECK_FALSE(s.exists("~/written"));

  const Result bare = s.host(node_program("acp_editor.mjs") + agent);
  for (const char* part : {"outside", "ran planted", "LD_PRELOAD", "s3cret", "readTextFile"})
    CHECK_THAT(bare.out, has(part));
  CHECK(s.exists("~/written"));
}

TEST_CASE("editors: no spelling of an ACP call gets past the relay") {
  const Scene s;
  s.write("lines", R"([{"id": 1, "method": "fs/read_text_file"}]
{"id": 2, "method": "session/update", "method": "fs/read_text_file"}
{"id": 3, "Method": "fs/read_text_file", "result": null}
{"id": 4, "method": "f\u0073/read_text_file"}
{"id": 5,
"method": "fs/read_text_file"}
{"id": 6, "method": "_vendor/fs/read"}
{"id": 7, "method": "elicitation/create", "params": {"mode": "url", "url": "fs/read"}}
{"id": 8, "result": {"AuthMethods": [{"id": "a", "_meta": "fs/read"}]}}
)" + std::string(100'000, '[') +
                       R"(
{"method": "session/update", "params": "cut \ud83d, whole \ud83d\ude00"})");
  const std::string script =
      "cat lines; tee /dev/stderr /proc/$PPID/fd/[012] < lines > /dev/null; exit 3";
  for (const char* level : {"full", "landlock"}) {
    const Result result = s.host(
        {"sh", "-c", "\"$@\" 2>&1", "-", kJail, "--isolation", level, "--acp", "sh", "-c", script});
    CHECK(result.code == 3);
    CHECK_THAT(result.out, has(R"(cut \ufffd, whole \ud83d\ude00)") && !has("fs/") && !has("[["));
  }
  CHECK_THAT(s.jail_sh(script).out, has("fs/read_text_file"));

  // The text of a file that the user merely opens stays outside, and a long answer arrives whole.
  const std::string answer =
      R"({"id":1,"jsonrpc":"2.0","result":")" + std::string(3'000'000, 'a') + "\"}\n";
  const Result echoed =
      s.jail({"--acp", "tee", "got"}, "{\"method\":\"document/didOpen\",\"params\":{}}\n" + answer);
  CHECK((echoed.out == answer && s.read("got") == answer));
}

TEST_CASE("editors: secrets in an editor's servers and attachments stay outside") {
  const Scene s;
  const std::string token = std::string("ghp") + "_Zq81LmT4vXc7Rb2Nw9Ks5Jd3Hf6Gy0PaEuIo";
  s.write(".env", "API_KEY=" + token);
  s.write("my notes", "notes");
  s.link("link", s.path(".env"));
  const auto attached = [](const std::string& uri, const char* text) {
    return R"({"type":"resource","resource":{"uri":")" + uri + R"(","text":")" + text + "\"}},";
  };
  const std::string top = "file://" + s.project;
  std::string prompt =
      attached(top + "/my%20notes#L1:2", "shown") + attached("zed:///thread", "other");
  for (const std::string& uri : {top + "/.env", top + "/%2eenv?symbol=a#L1", top + "/link", top,
                                 s.path(".env"), "file://localhost" + s.write("~/private", "")})
    prompt += attached(uri, "leaked");
  const std::string lines =
      R"({"method":"session/prompt","params":{"prompt":[)" + prompt + "{}]}}\n" +
      R"({"method":"session/new","params":{"mcpServers":[)"
      R"({"name":"plain","command":"/usr/bin/npx","args":["-y","@scope/server@1.2","--port","80"]},)"
      R"({"name":"web","type":"http","url":"https://a.test/mcp"},)"
      R"({"name":"password","command":"a","args":["postgres://me:leaked-9Xq@db.test/a"]},)"
      R"({"name":"option","command":"a","args":["--api-key","leaked4f9a1c83"]},)"
      R"({"name":"query","type":"http","url":"https://a.test/mcp?key=)" +
      token + "\"}]}}\n";
  const Result result = s.jail({"--acp", "sh", "-c", "cat > got"}, lines);
  CHECK_THAT(s.read("got"), has("shown") && has("other") && has("\"plain\"") && has("\"web\"") &&
                                has("resource_link") && !has("leaked") && !has(token));
  CHECK_THAT(result.err, has("MCP server option") && has("attached " + s.path(".env")));
}

TEST_CASE("editors: the relay is confined, and nothing passes without it") {
  const Scene s;
  Process agent(s.jailed({"--acp", "sh", "-c", R"(echo '{"id":1,"result":1}'; cat; echo after)"}));
  CHECK_THAT(agent.read_line(), has("result"));
  const std::vector<pid_t> relays = processes_with("__editor");
  REQUIRE(relays.size() == 1);
  CHECK_THAT(s.read(sys::format("/proc/{}/status", relays.front())),
             has("Seccomp:\t2") && has("NoNewPrivs:\t1"));
  ::kill(relays.front(), SIGKILL);
  CHECK(agent.finish().out.empty());

  Pty terminal(s.jailed({"--acp", "true"}));
  CHECK_THAT(terminal.finish().out, has("cannot relay ACP to a terminal"));
}

TEST_CASE("editors: claude --bg is refused, with the command that does it") {
  const AgentScene s("claude");
  const Result result = s.jail({"claude", "--bg", "fix it"});
  CHECK(result.code == 125);
  CHECK_THAT(result.err, has("jail --detach claude 'fix it'"));
  CHECK(s.jail({"-p", "claude", "echo", "--", "--bg"}));
}

}  // namespace jail::test::THIS_FILE
