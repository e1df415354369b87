// The real agents, which write and read the conversations.
#include <algorithm>

#include "support/agent_scene.h"
#include "support/catch.h"
#include "support/sessions.h"

namespace jail::test::THIS_FILE {
namespace {

const std::string kToken = std::string("tskey") + "-Zq81LmT4vXc7Rb2Nw9Ks5Jd3Hf6Gy0PaEuIo";

class Talk : public AgentScene {
 public:
  explicit Talk(const std::string& name) : AgentScene(name), model_(model("cat notes.txt")) {
    write("notes.txt", "first line\n" + kToken + "\n");
    env["IS_SANDBOX"] = "1";
    env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1";
    write("~/.codex/config.toml",
          "features.api_key_model_discovery = false\nfeatures.plugins = false\n");
  }

  /// The command line for a turn with this prompt. `resumed` is "" for a new conversation, "last",
  /// or an id.
  Strings saying(const std::string& prompt, const std::string& resumed = "") const {
    Strings words = turn();
    std::replace(words.begin(), words.end(), std::string("go"), prompt);
    if (resumed.empty()) return words;
    const bool is_last = resumed == "last";
    if (agent.name == "codex")
      return {"codex", "exec", "resume", is_last ? "--last" : resumed, prompt};
    if (!is_last) return words + Strings{"--resume=" + resumed};
    return words + (agent.name == "gemini" ? Strings{"--resume", "latest"} : Strings{"--continue"});
  }

  /// Both return what the model has got in that turn.
  std::string outside(const Strings& argv) {
    return heard([&] { return host(argv); });
  }
  std::string inside(const Strings& argv) {
    return heard([&] { return jail(on_loopback(agent.host) + argv); });
  }

  /// Applies the conversation, and returns its id if jail has printed that.
  std::string apply() const {
    const Result applied = jail({"apply", "--conversation", "--yes"});
    CAPTURE(applied);
    CHECK(applied.code == 0);
    const size_t line = applied.out.find("To go on");
    return line == std::string::npos ? "last"
                                     : applied.out.substr(applied.out.find('\n', line) - 36, 36);
  }

  Result last;

 private:
  std::string heard(const std::function<Result()>& run) {
    const size_t before = model_.requests().size();
    last = run();
    CAPTURE(last);
    CHECK(last.code == 0);
    return model_.requests().substr(before);
  }

  MockModel model_;
};

/// Those of `words` that `text` has. A failure would otherwise print megabytes.
std::string among(const std::string& text, const Strings& words) {
  Strings found;
  for (const auto& word : words) {
    if (text.find(word) != std::string::npos) found.push_back(word);
  }
  return sys::join(found, " ");
}

}  // namespace

TEST_CASE("a conversation goes on in the jail, and returns only when it is applied") {
  Talk s(GENERATE("claude", "codex", "gemini", "copilot"));
  CAPTURE(s.agent.name);
  if (s.agent.name == "claude") {  // It names its folder after this path, in a way of its own.
    s.project = s.mkdir("~/" + std::string(120, 'a') + "/é😀 " + std::string(100, 'b'));
    s.prepare("git init -q");
    s.write("notes.txt", kToken + "\n");
  }
  const Strings words = {"word-one", "word-two", "word-three", kToken};
  const Strings unconfined =
      s.agent.name == "codex" ? Strings{"-s", "danger-full-access"} : Strings{};
  CHECK(among(s.outside(s.saying("word-one") + unconfined), words) == "word-one " + kToken);
  s.write("notes.txt", "nothing\n");
  if (s.agent.name == "claude")
    s.prepare("cd ~/.claude/projects/*; mkdir -p memory; echo remembered-fact > memory/MEMORY.md");

  // Copilot would unpack its 235 MB once more.
  const Strings unpacked =
      s.agent.name == "copilot" ? Strings{"--read", "~/.cache/copilot/pkg"} : Strings{};
  const std::string heard = s.inside(unpacked + s.saying("word-two", "last"));
  CHECK(among(heard, words) == "word-one word-two");
  CHECK(among(heard, {"remembered-fact"}).empty() == (s.agent.name != "claude"));
  CHECK(jail_notices(s.last.err).empty());
  CHECK_FALSE(s.host_sh("grep -rqs word-two ~/." + s.agent.name));

  const std::string id = s.apply();
  CHECK(among(s.outside(s.saying("word-three", id)), words) ==
        "word-one word-two word-three " + kToken);
}

TEST_CASE("a conversation that began in the jail arrives without its permissions") {
  Talk s(GENERATE("claude", "codex"));
  CAPTURE(s.agent.name);
  const Strings words = {"word-one", "first line", "word-two", "You are running in a jail"};
  s.write("notes.txt", "first line\n");
  CHECK(among(s.inside(s.saying("word-one")), words) ==
        "word-one first line You are running in a jail");
  const std::string search =
      "grep -rqsE --include='*.jsonl' 'danger-full-access|bypassPermissions' ";
  CHECK(s.host_sh(search + "~/.local/state/jail"));

  const std::string id = s.apply();
  CHECK_FALSE(s.host_sh(search + "~/." + s.agent.name));
  CHECK(among(s.outside(s.saying("word-two", id)), words) == "word-one first line word-two");
  if (s.agent.name != "codex") return;
  CHECK_THAT(s.last.err, has("sandbox: read-only"));

  // Codex looks for the latest in a database, which the first run has made in the private home.
  // Only that has the names that the user gave.
  const auto query = [&](const std::string& sql) {
    return s.prepare(
        "python3 -c 'import sqlite3, sys; db = sqlite3.connect(sys.argv[1], isolation_level=None); "
        "print(*db.execute(sys.argv[2]))' $(find ~/.local/state/jail -name 'state_*.sqlite') \"" +
        sql + "\"");
  };
  query("update threads set name = 'my-name'");
  s.outside(s.saying("word-three"));
  CHECK(among(s.inside(s.saying("go", "last")), {"word-one", "word-three"}) == "word-three");
  // That conversation had codex's own sandbox, which cannot start in a jail.
  CHECK_THAT(s.last.err, has("sandbox: danger-full-access") && !has("may not list"));
  CHECK_THAT(query("select name from threads"), has("my-name"));

  // What is added outside to a conversation that the database knows makes that one the latest.
  s.outside(s.saying("word-four", id));
  CHECK(among(s.inside(s.saying("go", "last")), words + Strings{"word-three", "word-four"})
            .ends_with("word-four"));
}

TEST_CASE("opencode's conversations are named as left out, with a way in that works") {
  Talk s("opencode");
  s.write("notes.txt", "first line\n");
  s.outside(s.saying("word-one") + Strings{"--format", "json"});
  s.write("~/events", s.last.out);
  CHECK_THAT(s.jail({"-p", "opencode", "true", "--continue"}).err,
             has("opencode.db") && has("opencode export ID > talk.json && jail opencode import"));
  CHECK(s.jail({"-p", "opencode", "true"}).err.empty());
  s.prepare("opencode export $(grep -o 'ses_[[:alnum:]]*' ~/events | head -1) > talk.json");
  CHECK(s.jail({"opencode", "import", "talk.json"}));
  CHECK(among(s.inside(s.saying("word-two", "last")), {"word-one"}) == "word-one");
}

TEST_CASE("\"don't ask again\" is remembered inside, and stays held for the user's machine") {
  AgentScene s("claude");
  s.onboard_claude();
  const MockModel model = s.model("python3 task.py");
  s.write("task.py", "print('made-it')\n");
  const Strings claude = {"claude", "--permission-mode", "default"};
  s.write("~/.claude/settings.json", R"json({"permissions": {"allow": ["Bash(true)"]}})json");
  const Sessions sessions(s);
  sessions.start("agent", s.on_loopback(s.agent.host) + claude);
  sessions.await("agent", "for shortcuts");
  REQUIRE(s.jail({"send", "agent", "take a turn", "--enter"}));
  sessions.await("agent", "2\\. Yes, and don.*t ask again");
  // It ignores keys that come just after a question has appeared.
  REQUIRE(eventually([&] {
    s.jail({"send", "agent", "2"});
    return s.jail({"wait", "agent", "--for", "MOCK_DONE", "--timeout", "1s"}).code == 0;
  }));
  REQUIRE(s.jail({"stop", "agent"}));
  CHECK_FALSE(s.exists(".claude/settings.local.json"));
  CHECK_THAT(s.jail({"changes"}).out, has(".claude/settings.local.json"));

  // The user's own list replaces the one in the private home when it changes.
  s.write("~/.claude/settings.json", R"json({"permissions": {"allow": ["Bash(false)"]}})json");
  const Strings turn = claude + Strings{"-p", "go"};
  CHECK_THAT(tool_output(s.jail(s.on_loopback(s.agent.host) + turn)), has("made-it"));
  CHECK_THAT(tool_output(s.host(turn)), has("MOCK_DONE") && !has("made-it"));
}

}  // namespace jail::test::THIS_FILE
