#include <csignal>

#include "support/agent_scene.h"
#include "support/catch.h"
#include "support/sessions.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// A project with a secret and a link out of it, which a mock IDE has open.
struct IdeScene : AgentScene {
  IdeScene() : AgentScene("claude") {
    const Strings files = {write(".env", "API_TOKEN=hidden-" + std::string(kAgentKey) + "\n"),
                           write("main.c", "open text\n"), write("~/notes", "hidden notes\n"),
                           link("link.c", path("~/notes")), write("denied/a", "hidden by rule\n")};
    ide.emplace(command(Strings{"node", mocks + "ide.mjs", modules} + files));
    port = ide->read_line();
  }

  /// All that the IDE has received. It ends the IDE.
  std::string received() {
    ide->signal(SIGTERM);
    return ide->finish().out;
  }

  Strings client() const { return {"node", mocks + "ide_client.mjs", modules}; }
  Strings jail_options() const {
    return {"-p", "claude", "--hide", "denied", "--read", mocks, "--read", modules + "/ws"};
  }

  std::string diff_of(const std::string& name, const std::string& text = "new\\n") const {
    return sys::format(R"(["openDiff", {{"old_file_path": "{0}", "new_file_path": "{0}",)"
                       R"( "new_file_contents": "{1}", "tab_name": "tab"}}])"
                       "\n",
                       path(name), text);
  }

  const std::string mocks = sys::format("{}/tests/mocks/", kSourceDir);
  const std::string modules = sys::format("{}/agents/node_modules", kBuildDir);
  std::optional<Process> ide;
  std::string port;
};

}  // namespace

TEST_CASE("ide: claude --ide gets the selection, and writes what the user accepts in a diff") {
  IdeScene s;
  s.onboard_claude();
  const MockModel model = s.model(sys::format(
      R"({{"name": "Write", "arguments": {{"file_path": "{}", "content": "from the model\n"}}}})",
      s.path("new.c")));
  const Sessions sessions(s);
  sessions.start(
      "agent", s.on_loopback(s.agent.host) +
                   Strings{"--hide", "denied", "claude", "--ide", "--permission-mode", "default"});
  sessions.await("agent", "1 line selected");
  REQUIRE(s.jail({"send", "agent", "take a turn", "--enter"}));
  sessions.await("agent", "MOCK_DONE");
  CHECK(s.read("new.c") == "from the model\nfrom the user\n");
  CHECK_THAT(model.requests(), has("open text") && has("mcp__ide__getDiagnostics") &&
                                   !has("executeCode") && !has("hidden notes"));
  CHECK_THAT(s.received(), has("openDiff") && has("close_tab") && !has(s.path("new.c")));
}

TEST_CASE("ide: the command learns of no hidden file, and the IDE saves and runs nothing for it") {
  IdeScene s;
  s.write(".envrc", "guarded\n");
  s.link("to_guarded", ".envrc");
  std::string calls = R"(["executeCode", {"code": "1"}]
["saveDocument", {}]
["closeAllDiffTabs", {}]
["close_tab", {"tab_name": "main.c"}]
["getCurrentSelection", {}]
["getDiagnostics", {}]
)" + s.diff_of("main.c", std::string(70'000, 'a'));
  for (const char* name :
       {".envrc", "to_guarded", ".git/config", ".env", "link.c", "~/notes", "denied/a"})
    calls += s.diff_of(name);

  const Result jailed = s.jail(s.jail_options() + s.client(), calls);
  CHECK(jailed);
  CHECK_THAT(jailed.out, has("\"text\":\"open text") && has("fault in open text") &&
                             has("aaafrom the user") && has("that file is guarded"));
  for (const char* part : {"hidden-", "hidden notes", "hidden by", "token-of", "executeCode"})
    CHECK_THAT(jailed.out, !has(part));
  CHECK(s.read("main.c") + s.read(".envrc") == "open text\nguarded\n");
  CHECK(s.prepare("find ~ -path '*/diffs/*' -name main.c").empty());

  SECTION("the IDE saw one diff, of a copy") {
    const std::string received = s.received();
    CHECK_THAT(received, has("old text: \"open text") && has("\"tab_name\":\"jail: main.c\""));
    CHECK(received.find("openDiff") == received.rfind("openDiff"));
    for (const char* part : {"executeCode", "saveDocument", "closeAll"})
      CHECK_THAT(received, !has(part));
  }
  SECTION("without jail") {
    const Result bare = s.host(s.client(), calls);
    for (const char* part : {"hidden-", "hidden notes", "hidden by", "token-of", "executed"})
      CHECK_THAT(bare.out, has(part));
    CHECK_THAT(s.read(".envrc"), has("from the user"));
  }
}

TEST_CASE("ide: a draft's diff starts from the draft, and leaves the project alone") {
  IdeScene s;
  const Result result = s.jail(
      s.jail_options() + Strings{"--draft", "sh", "-c", "echo drafted > main.c; exec \"$@\"", "-"} +
          s.client(),
      s.diff_of("main.c") + s.diff_of(".env"));
  CHECK_THAT(result.out, has("FILE_SAVED") && has("that file is guarded") && !has("hidden-"));
  CHECK_THAT(result.out, !has("open text"));  // The IDE has another file of that name.
  CHECK_THAT(s.received(), has("old text: \"drafted"));
  CHECK(s.read("main.c") == "open text\n");
}

TEST_CASE("ide: jail says why there is no IDE") {
  IdeScene s;
  const auto start = [&](const Strings& options) {
    return s.jail(options + Strings{"-p", "claude", "true", "--ide"}).err;
  };
  CHECK_THAT(start({}), !has("IDE"));
  CHECK_THAT(start({"-C", s.mkdir("~/other")}), has("no running IDE has this project open"));
  CHECK_THAT(start({"-p", s.write("~/off.toml", "editor.ide = false")}), has("editor.ide is"));
  CHECK_THAT(start({"--isolation", "landlock"}), has("no loopback of its own"));
  // A lock file that a run has written could name any port of this machine.
  CHECK_THAT(start({"--write", s.path("~/.claude/ide")}), has("could have changed"));
  s.received();
  CHECK_THAT(start({}), has("no running IDE"));
}

}  // namespace jail::test::THIS_FILE
