// The client of `jail mcp` is the confined party: what its calls cannot change, reach or learn.
#include "support/agent_scene.h"
#include "support/catch.h"
#include "support/gvisor.h"
#include "support/sessions.h"
#include "support/tool_client.h"
#include "sys/codec.h"

namespace jail::test::THIS_FILE {
namespace {

using Catch::Matchers::Contains;
using Json = nlohmann::json;

TEST_CASE("no tool widens the server's policy, in its jail or in a fork") {
  const AgentScene s("claude");
  const std::string outside = s.write("~/outside/note", "private\n");
  s.write("plans.txt", "private\n");
  const bool has_rule = !at_gvisor();  // That level refuses command rules.
  const std::string profile = s.write(
      "~/rules.toml", has_rule ? "[[command.rule]]\nmatch = ['touch']\naction = 'deny'\n" : "");
  ToolClient client(s, {"--draft", "--hide", "plans.txt", "-p", profile});
  Strings names;
  for (const Json& tool : client.tools) {
    names.push_back(tool["name"]);
    CHECK_THAT(client.refusal(tool["name"], {{"read", outside}}), Contains("no argument \"read\""));
  }
  CHECK(sys::join(names, " ") == "run start read type wait stop changes snapshot fork why");
  CHECK_THAT(client.send({{"name", "apply"}}).dump(), Contains("-32602"));
  CHECK(client.call("run", {{"argv", {"--read", outside, "cat", outside}}})["exit_code"] == 127);
  if (has_rule) CHECK_THAT(client.refusal("run", {{"argv", {"touch", "x"}}}), Contains("touch"));

  client.sh("echo \"filesystem.read = ['~/outside']\" >.jail.toml");
  client.call("fork", {{"name", "copy"}});
  const std::string script = "cat plans.txt " + outside;
  CHECK(s.host_sh(script).out == "private\nprivate\n");
  for (const char* name : {"main", "copy"}) {
    CHECK(client.sh(script, {{"jail", name}})["stdout"] == Json(""));
    CHECK(client.sh("cat note",
                    {{"jail", name}, {"directory", s.path("~/outside")}})["exit_code"] != 0);
    if (has_rule)
      CHECK(client.sh("touch x", {{"jail", name}, {"directory", "."}})["exit_code"] != 0);
    CHECK(client.sh("jail allow example.org || jail apply --yes || jail trust || jail mcp",
                    {{"jail", name}})["exit_code"] != 0);
    CHECK(client.call("why", {{"subject", "example.org"}, {"jail", name}})["allowed"] == false);
  }
  CHECK_FALSE(s.exists(".jail.toml"));

  ToolClient reader(s, {"--read-only"});
  CHECK_THAT(reader.refusal("fork", {{"name", "writable"}}), Contains("read-only"));
  CHECK(reader.process.finish());
  CHECK(client.process.finish());
}

TEST_CASE("no tool reaches another session of the user's, or tells that it exists") {
  const AgentScene s("claude");
  const Sessions sessions(s);
  const std::string id = sessions.start("mine", {"--draft", "sleep", "600"});
  REQUIRE(sessions.sh("mine", "echo private >users.txt"));
  REQUIRE(s.jail({"snapshot", "mine", "kept"}));
  ToolClient client(s, {"--draft"});
  for (const auto& [tool, key, others] : std::vector<std::tuple<const char*, const char*, Json>>{
           {"run", "jail", {{"argv", {"true"}}}},
           {"start", "jail", {{"argv", {"true"}}}},
           {"read", "terminal", Json::object()},
           {"stop", "jail", Json::object()},
           {"changes", "jail", Json::object()},
           {"snapshot", "jail", {{"name", "x"}}},
           {"fork", "from", {{"name", "x"}}},
           {"why", "jail", {{"subject", "/"}}}}) {
    auto refusal = [&, tool = tool, key = key,
                    arguments = others](const std::string& word) mutable {
      arguments[key] = word;
      return sys::replace_all(client.refusal(tool, arguments), word, "NAME");
    };
    for (const std::string& word : Strings{"mine", "kept", id})
      CHECK(refusal(word) == refusal("absent"));
  }
  CHECK(client.call("changes")["total"] == 0);
  CHECK_THAT(client.refusal("fork", {{"name", "../mine"}}), Contains("only letters"));
  // The client's names are its own.
  client.call("snapshot", {{"name", "kept"}});
  client.call("fork", {{"name", "mine"}, {"from", "kept"}});
  CHECK(client.sh("cat users.txt", {{"jail", "mine"}})["exit_code"] == 1);
  client.call("stop", {{"jail", "mine"}});
  CHECK(client.process.finish());
  CHECK(sessions.sh("mine", "cat users.txt").out == "private\n");
}

TEST_CASE("why and changes tell the client nothing that a jailed command cannot read") {
  const AgentScene s("claude");
  const std::string secret = "Zq7value4f9a1c83e2d7";
  s.write("~/outside/note", secret);
  s.link("~/outside/link", s.path("~/outside/" + secret));
  s.write("plans.txt", secret);
  s.write(".env", "API_TOKEN=" + secret + "\n");
  s.link("way", s.path("~/outside"));
  s.write("~/.config/jail/config.toml", "");
  const Strings mode = GENERATE(Strings{}, Strings{"--draft"});
  ToolClient client(s, mode + Strings{"--hide", "plans.txt"});

  const auto why = [&](const std::string& name) {
    const Json answer = client.call("why", {{"subject", s.path("~/outside/" + name)}});
    return sys::replace_all(answer.dump(), "/" + name, "/NAME");
  };
  CHECK(why("note") == why("absent"));
  CHECK(why("link") == why("absent"));
  CHECK_THAT(why("note"), Contains("\"allowed\":false"));
  const Json hidden = client.call("why", {{"subject", "./plans.txt"}});
  CHECK(hidden["rule"] == "--hide");
  CHECK(hidden ==
        Json::parse(client.sh("jail why --json ./plans.txt")["stdout"].get<std::string>()));

  client.sh(
      "echo MORE=1 >>.env; echo x >plans.txt; rm way; mkdir way; echo own >way/note; "
      "ln -s ~/outside/note shortcut");
  s.prepare("echo more >>plans.txt");
  const std::string report = client.call("changes", {{"patch", true}}).dump();
  CHECK_THAT(report, Contains("+own") && Contains("shortcut"));
  CHECK_THAT(report, !Contains(secret) && !Contains("plans.txt"));
  CHECK(client.call("changes", {{"paths", {"../outside/note"}}}) ==
        client.call("changes", {{"paths", {"../outside/absent"}}}));

  // The cause of a failure on the host may quote the host's files, so only the user gets it.
  s.write("~/.config/jail/config.toml", secret + " = 1\n");
  CHECK_THAT(client.refusal("fork", {{"name", "x"}}), Contains("log") && !Contains(secret));
  CHECK_THAT(client.process.finish().err, Contains(secret));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
