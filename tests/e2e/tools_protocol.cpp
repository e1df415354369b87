// The messages of `jail mcp`, written by hand, and the ways in which the server ends.
#include <csignal>
#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/gvisor.h"
#include "support/sessions.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using Catch::Matchers::Contains;
using Json = nlohmann::json;

std::string request(const Json& id, const char* method, const Json& params = Json::object()) {
  return Json{{"jsonrpc", "2.0"}, {"id", id}, {"method", method}, {"params", params}}.dump();
}

std::string tool_call(const Json& id, const char* tool, const Json& arguments) {
  return request(id, "tools/call", {{"name", tool}, {"arguments", arguments}});
}

std::string shell_call(const Json& id, const std::string& script, const char* name = "main") {
  return tool_call(id, "run", {{"argv", {"sh", "-c", script}}, {"jail", name}});
}

std::string cancellation(int id) {
  return sys::format(
      R"({{"jsonrpc":"2.0","method":"notifications/cancelled","params":{{"requestId":{}}}}})", id);
}

Json ask(Process& server, const std::string& line) {
  server.write(line + "\n");
  return Json::parse(server.read_line());
}

TEST_CASE("the server speaks each revision of MCP, and answers a bad message with an error") {
  const Scene s;
  Process server(s.jailed({"mcp"}));
  Json meta = {{"io.modelcontextprotocol/protocolVersion", "2026-07-28"}};
  const auto stateless = [&](const char* method) {
    return ask(server, request(1, method, {{"_meta", meta}}));
  };
  CHECK(stateless("tools/list")["error"]["code"] == -32602);
  meta["io.modelcontextprotocol/clientCapabilities"] = Json::object();
  const Json found = stateless("server/discover")["result"];
  CHECK(found["supportedVersions"][0] == "2026-07-28");
  for (Json result : {found, stateless("tools/list")["result"]}) {
    CHECK(result["resultType"] == "complete");
    CHECK(result["ttlMs"] == 0);
    CHECK(result["cacheScope"] == "private");
  }
  meta["io.modelcontextprotocol/protocolVersion"] = "2099-01-01";
  Json refused = stateless("tools/list")["error"];
  CHECK(refused["code"] == -32022);
  CHECK(refused["data"]["supported"] == found["supportedVersions"]);

  const auto agreed = [&](const char* version) {
    return ask(server, request("a", "initialize",
                               {{"protocolVersion", version}}))["result"]["protocolVersion"];
  };
  for (const char* version : {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"})
    CHECK(agreed(version) == version);
  CHECK(agreed("2099-01-01") == "2025-11-25");

  for (const auto& [line, code] : std::vector<std::pair<std::string, int>>{
           {"{", -32700},
           {"\"\xff\"", -32700},
           {"7", -32600},
           {"[]", -32600},
           {request(nullptr, "ping"), -32600},
           {std::string(100'000, '[') + std::string(100'000, ']'), -32600},
           {std::string(5 << 20, 'x'), -32600},
           {request(1, "resources/list"), -32601},
           {request(1, "ping", 7), -32602},
           {request(1, "tools/call"), -32602}}) {
    CAPTURE(line.substr(0, 80));
    CHECK(ask(server, line)["error"]["code"] == code);
  }
  for (const char* arguments :
       {R"({})", R"([])", R"({"argv": "true"})", R"({"argv": []})", R"({"argv": ["a\u0000b"]})",
        R"({"argv": ["true"], "max_output": 1e30})", R"({"argv": ["true"], "max_output": 1.5})",
        R"({"argv": ["true"], "timeout_seconds": -1})"}) {
    CAPTURE(arguments);
    CHECK(ask(server, tool_call(1, "run", Json::parse(arguments)))["result"]["isError"] == true);
  }
  // Blank lines, responses and unknown notifications get no answer.
  server.write(
      "\r\n{\"jsonrpc\":\"2.0\",\"id\":9,\"result\":{}}\n{\"jsonrpc\":\"2.0\",\"method\":\"x\"}\n");
  CHECK(ask(server, "\xef\xbb\xbf" + request(2, "ping") + "\r") ==
        Json{{"jsonrpc", "2.0"}, {"id", 2}, {"result", Json::object()}});
  Json batch = ask(server, "[" + shell_call(3, "echo hi") + "," + request(4, "ping") + "]");
  REQUIRE(batch.size() == 2);
  CHECK(batch[1]["result"]["structuredContent"]["stdout"] == "hi\n");

  // Calls run side by side, up to a limit, and one that is cancelled gets no answer.
  for (int id = 100; id < 132; ++id) server.write(shell_call(id, "sleep 600") + "\n");
  CHECK(ask(server, shell_call(100, "true"))["error"]["code"] == -32600);
  CHECK_THAT(ask(server, shell_call(5, "true")).dump(), Contains("32 calls"));
  server.write(cancellation(100) + "\n" + cancellation(999) + "\n");
  CHECK(ask(server, shell_call(6, "true"))["result"]["structuredContent"]["exit_code"] == 0);
  const Result end = server.finish();
  CHECK(end);
  CHECK(end.out.empty());
}

TEST_CASE("every jail and process ends when the client goes, or the server is killed") {
  const Scene s;
  s.prepare("git init -q");
  const Sessions sessions(s);
  const int signal = GENERATE(0, SIGTERM, SIGKILL);
  Process server(s.jailed({"mcp", "--draft", "--name", "work"}));
  ask(server, shell_call(1, "echo kept >file; setsid sleep 86311 &"));
  ask(server, tool_call(2, "fork", {{"name", "copy"}}));
  ask(server, shell_call(3, "setsid sleep 86311 &", "copy"));
  ask(server, tool_call(4, "start", {{"argv", {"sleep", "86311"}}}));
  server.write(tool_call(5, "run", {{"argv", {"sleep", "86311"}}}) + "\n");
  REQUIRE(eventually([] { return processes_with("86311").size() == 4; }));
  REQUIRE(processes_with("__supervisor").size() >= 2);

  if (signal != 0) server.signal(signal);
  if (signal != 0) CHECK(eventually([] { return processes_with("86311").empty(); }));
  const Result end = server.finish();
  if (signal != SIGKILL) CHECK_THAT(end.err, Contains("in the draft work"));
  CHECK(eventually([] {
    return processes_with("86311").empty() && processes_with("__supervisor").empty() &&
           processes_with("__mcp-worker").empty() && processes_with("__screen").empty();
  }));
  CHECK(s.jail({"apply", "work", "--yes"}));
  CHECK(s.read("file") == "kept\n");
}

TEST_CASE("a server that is killed while its jail starts leaves nothing") {
  const Scene s;
  Process server(s.jailed({"mcp", "--name", "early"}));
  ask(server, request(1, "tools/list"));
  server.signal(SIGKILL);
  server.finish();
  CHECK(eventually([] {
    return processes_with("__mcp-worker").empty() && processes_with("__supervisor").empty();
  }));
  CHECK_FALSE(s.jail({"enter", "early", "--", "true"}));
}

TEST_CASE("after jail stop the client has no jail, and cannot get another") {
  const Scene s;
  s.prepare("git init -q");
  Process server(s.jailed({"mcp", "--draft", "--name", "work"}));
  ask(server, tool_call(1, "snapshot", {{"name", "before"}}));
  Json fork = ask(server, tool_call(2, "fork", {{"name", "copy"}}));
  REQUIRE(s.jail({"stop", "work"}));
  CHECK(s.jail({"wait", fork["result"]["structuredContent"]["session"].get<std::string>()}).code ==
        128 + SIGTERM);
  for (const auto& line : {shell_call(3, "true"), shell_call(4, "true", "copy"),
                           tool_call(5, "fork", {{"name", "again"}, {"from", "before"}})})
    CHECK_THAT(ask(server, line).dump(), Contains("has ended"));
  CHECK(server.finish());
}

TEST_CASE("a cancelled snapshot or fork leaves the jail running") {
  const Scene s;
  s.prepare("git init -q; seq 200 | xargs touch");
  Process server(s.jailed({"mcp", "--draft"}));
  ask(server, shell_call(1, "true"));
  for (const char* tool : {"snapshot", "fork"}) {
    server.write(tool_call(2, tool, {{"name", "copy"}}) + "\n" + cancellation(2) + "\n");
    CHECK(ask(server, shell_call(3, "echo on"))["result"]["structuredContent"]["stdout"] == "on\n");
  }
  CHECK(server.finish().out.empty());
  CHECK(eventually([] { return processes_with("__supervisor").empty(); }));
}

TEST_CASE("a command that needs approval waits for the user's answer") {
  const Scene s;
  const std::string rules =
      s.write("~/rules.toml", "[[command.rule]]\nmatch = ['touch']\naction = 'ask'\n");
  Process server(s.jailed({"mcp", "-p", rules}));
  server.write(shell_call(1, "touch approved") + "\n");
  Json questions;
  REQUIRE(eventually([&] {
    questions = Json::parse(s.jail({"questions", "--json"}).out);
    return !questions.empty();
  }));
  const std::string id = questions[0]["id"];
  Json own = ask(server, shell_call(2, "jail answer " + id + " yes"));
  CHECK(own["result"]["structuredContent"]["exit_code"] == 125);
  CHECK_FALSE(s.exists("approved"));
  CHECK(s.jail({"answer", id, "yes"}));
  CHECK(Json::parse(server.read_line())["id"] == 1);
  CHECK(s.exists("approved"));
  CHECK(server.finish());
}

TEST_CASE("a link in place of the server's folder does not lead a fork elsewhere") {
  const Scene s;
  s.prepare("git init -q; mkdir sub ~/outside; echo \"env.set.MODE = 'own'\" >~/src/own.toml");
  Command command = s.jailed({"mcp", "-p", "../../own.toml"});
  command.directory = s.path("sub");
  Process server(command);
  ask(server, shell_call(1, "rmdir sub; ln -s ~/outside sub"));
  if (at_gvisor()) REQUIRE(s.jail({"apply", "--yes"}));  // The link is in the run's draft.
  REQUIRE(s.host({"test", "-L", "sub"}));
  ask(server, tool_call(2, "fork", {{"name", "copy"}}));
  Json forked = ask(server, shell_call(3, "echo $PWD $MODE", "copy"));
  CHECK(forked["result"]["structuredContent"]["stdout"] == s.project + " own\n");
  CHECK(server.finish());
}

TEST_CASE("the server refuses a command or a bad profile before it serves") {
  const Scene s;
  for (const Strings& options :
       {Strings{"bash"}, Strings{"-p", "no-such-profile"}, Strings{"--on", "ssh://localhost"}}) {
    const Result result = s.jail(Strings{"mcp"} + options);
    CHECK(result.code == 125);
    CHECK(result.out.empty());
  }
}

}  // namespace
}  // namespace jail::test::THIS_FILE
