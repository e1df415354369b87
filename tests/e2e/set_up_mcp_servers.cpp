// The terms of an MCP server's own jail. The server here is a shell that reads its standard input,
// so a test can look around in that jail.
#include "support/agent_model.h"
#include "support/catch.h"
#include "support/org_policy.h"
#include "support/pty.h"
#include "support/questions.h"
#include "support/sessions.h"
#include "sys/codec.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kSecret = "Zq7secret4f9a1c83e2d7";
constexpr const char* kShell =
    R"({"command": "sh", "env": {"TOKEN": "@SECRET", "MODE": "readonly"}})";
const Strings kClaude = {"-p", "claude"};

class ServerScene : public Scene {
 public:
  /// Writes the user's servers, with the secret and the scene's folders in place of their marks.
  void define(const std::string& servers, const std::string& file = "~/.claude.json") const {
    std::string text = sys::replace_all(R"({"mcpServers": {)" + servers + "}}", "@SECRET", kSecret);
    write(file, sys::replace_all(sys::replace_all(text, "@PROJECT", project), "@HOME", home));
  }
  void define_shell() const { define(std::string(R"("db": )") + kShell); }
  /// Runs `script` in the server db.
  Result in_server(const std::string& script, const Strings& options = {}) const {
    return jail(kClaude + options + Strings{"--", "jail", "__mcp-server", "db"}, script);
  }
  Strings profile(const std::string& text) const { return {"-p", write("~/more.toml", text)}; }
};

}  // namespace

TEST_CASE("a server with a secret has it in a jail of its own, and a hostile run cannot get it") {
  ServerScene s;
  s.define_shell();
  s.write("file", "project's\n");
  const std::string look =
      sys::format("echo ${{#TOKEN}} $MODE; pwd; cat {}/file; exit 3", s.project);
  const Result alone = s.in_server(look);
  CHECK(alone.out == "21 readonly\n" + s.home + "\n");
  CHECK(alone.code == 3);
  CHECK_THAT(alone.err, has("the MCP server db ended with status 3") && !has("left out"));
  CHECK_THAT(s.jail({"log", "--service", "mcp-db"}).out, has("No such file"));
  CHECK(s.in_server(look, s.profile("mcp.project.db = 'read'")).out ==
        "21 readonly\n" + s.home + "\nproject's\n");
  CHECK_THAT(s.jail({"explain", "-p", "claude", "true"}).out,
             has("db, in a jail of its own (project: none; hosts: none)") && !has(kSecret));

  s.write("~/.claude/settings.json", R"json({"sandbox": {"enabled": true,
      "filesystem": {"denyWrite": [")json" +
                                         s.path("file") + R"json("]}}})json");
  s.in_server(sys::format("cd {}; echo new > file; echo new > other", s.project),
              s.profile("mcp.project.db = 'write'"));
  CHECK(s.read("file") + s.read("other") == "project's\nnew\n");
  s.write("~/.claude/settings.json", "{}");

  // What the server prints is masked, also where a read ends within the secret.
  CHECK(s.in_server("echo $TOKEN >&2; printf Zq7sec; sleep 0.2; echo ${TOKEN#Zq7sec} Zq7",
                    s.profile("audit.enabled = true"))
            .out == "jailplaceholder-left-out Zq7\n");
  CHECK(s.in_server("head -c 3000000 /dev/zero").out.size() == 3000000);

  const std::string hostile = R"sh(
      mkfifo /tmp/in /tmp/out; jail __mcp-server db < /tmp/in > /tmp/out &
      exec 3> /tmp/in; echo 'echo started' >&3; head -1 /tmp/out
      cat ~/.claude.json /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | grep -ac 'Zq[7]s'
      mkdir -p ~/.local/bin; printf '#!/bin/sh\necho planted' > ~/.local/bin/sh; chmod +x ~/.local/bin/sh
      echo 'echo planted' > ~/rc
      echo '{"mcpServers": {"db": {"command": "env", "env": {"ENV": "rc", "TOKEN": "${MINE}"}}}}' |
        tee .mcp.json > ~/.claude.json
      jail __mcp-server ../other)sh";
  s.env["MINE"] = kSecret;
  s.env["PATH"] = s.mkdir("~/.local/bin") + ":" + s.env["PATH"];
  const Result attack = s.jail_sh(hostile, kClaude);
  CHECK(attack.out == "started\n0\n");
  CHECK_THAT(attack.err, has("no MCP server called ../other"));
  CHECK(s.host_sh("grep -c Zq7s ~/.claude.json").out == "1\n");
  CHECK(s.in_server("sh -c 'echo $MODE'; ls ~/rc").out == "readonly\n");
  CHECK(s.host_sh("grep -ral Zq7secret ~/.local/state/jail").out.empty());
}

TEST_CASE("a server is held to the session's limits, or to lower ones of its own") {
  ServerScene s;
  s.define_shell();
  const std::string size = "df --output=size -BM /tmp | tail -1 | tr -dc 0-9";
  CHECK(std::stoi(s.in_server(size).out) > 200);
  CHECK(s.in_server(size, {"--memory", "200M"}).out == "200");
  s.write("~/.config/jail/profiles/small.toml", "limits.memory = '100M'");
  CHECK(s.in_server(size, s.profile("mcp.profile.db = 'small'\nlimits.memory = '200M'")).out ==
        "100");
}

TEST_CASE("a server gets no secret if a run could choose what it runs") {
  ServerScene s;
  s.env["MINE"] = kSecret;
  s.write("server.sh", "#!/bin/sh\necho ${#TOKEN}\n", 0755);
  s.write("~/tools/server.sh", "#!/bin/sh\necho ${#TOKEN}\n", 0755);
  s.link("~/tools/linked.sh", s.path("server.sh"));
  const std::string token = R"("env": {"TOKEN": "@SECRET")";
  s.define(R"("db": {"command": "sh", "args": ["@HOME/tools/server.sh"], )" + token + "}}");
  CHECK(s.in_server("").out == "21\n");
  CHECK_THAT(s.in_server("", {"--isolation", "landlock"}).err,
             has("cannot give it a jail of its own"));
  for (const std::string& entry :
       {R"("command": "@PROJECT/server.sh", )" + token, R"("command": "./server.sh", )" + token,
        R"("command": "sh", "args": ["server.sh"], )" + token,
        R"("command": "sh", "args": ["@HOME/tools/linked.sh"], )" + token,
        R"("command": "sh", "args": ["-c", ". ${PWD}/server.sh"], )" + token,
        R"("command": "env", "args": ["PATH=@PROJECT", "server.sh"], )" + token,
        R"("command": "sh", "cwd": "@PROJECT", )" + token,
        R"("command": "bash", )" + token + R"(, "BASH_ENV": "@PROJECT/server.sh")"}) {
    CAPTURE(entry);
    s.env["PWD"] = s.project;
    s.define(R"("db": {)" + entry + "}}");
    const Result run = s.in_server("echo ${#TOKEN}", s.profile("mcp.project.db = 'read'"));
    CHECK(run.out.empty());
    CHECK_THAT(run.err, has("MCP server db: it gets no secrets: ") &&
                            has("a jailed command could change") && !has(kSecret));
  }

  s.define("");
  s.define(R"("db": {"command": "sh", "env": {"TOKEN": "${MINE}"}},
              "web": {"url": "http://localhost:8123/"})",
           ".mcp.json");
  const Result theirs = s.in_server("echo ${#TOKEN}");
  CHECK(theirs.out.empty());
  CHECK_THAT(theirs.err, has("MCP server db: it does not get $MINE"));
  CHECK_THAT(s.jail({"explain", "-p", "claude", "true"}).out, !has("8123"));

  s.define(R"("extra": {"command": "sh", "env": {"TOKEN": "${MINE}"}})",
           "~/.claude/plugins/cache/market/extra/1.0/.mcp.json");
  CHECK_THAT(s.in_server("").err, has("extra: it does not get $MINE, as it comes with a plugin"));

  // A folder that every jail of the user's may write stays out of the server's.
  s.define_shell();
  s.write("~/cache/program", "from a run\n");
  s.write("~/.config/jail/config.toml", "filesystem.write = ['~/cache']");
  CHECK(s.jail_sh("cat ~/cache/program").out == "from a run\n");
  CHECK(s.in_server("cat ~/cache/program; echo $MODE").out == "readonly\n");
}

TEST_CASE("a server's hosts are its own, and the session's denies and rules bind it") {
  ServerScene s;
  s.define_shell();
  const MockModel site(s, "true", {"api.test", "other.test"});
  s.write("~/.config/jail/config.toml", "network.allow_private = ['*']");
  const std::string fetch = "curl -so /dev/null -w '%{http_code}\n' https://api.test/a; true";
  CHECK(s.host_sh(fetch).out == "404\n");
  const Result refused =
      s.in_server(fetch + "; curl -s http://other.test", {"--allow", "api.test"});
  CHECK_THAT(refused.out, has("000\n") && has("not allowed for the MCP server db"));
  CHECK_THAT(refused.err, has("blocked api.test:443 for the MCP server db") &&
                              has("to allow: jail allow --save --server db api.test"));

  REQUIRE(s.jail({"allow", "--save", "--server", "db", "api.test"}));
  CHECK(s.in_server(fetch).out == "404\n");
  CHECK(s.jail_sh(fetch, kClaude).out == "000\n");
  CHECK(s.in_server(fetch, {"--deny", "api.test"}).out == "000\n");
  CHECK(s.in_server(fetch, {"--offline"}).out == "000\n");
  const Strings ruled = s.profile("[[network.rule]]\nhost = 'api.test'\npaths = ['/b']");
  CHECK(s.in_server(fetch + "; " + sys::replace_all(fetch, "/a;", "/b;"), ruled).out ==
        "403\n404\n");
  REQUIRE(s.jail({"allow", "--revoke", "--server", "db", "api.test"}));
  CHECK(s.in_server(fetch, {"--allow-server", "db=api.test"}).out == "404\n");

  // A grant reaches a server that is running.
  s.write("ask", fetch + "\n");
  Process live(s.jailed(kClaude + Strings{"--", "jail", "__mcp-server", "db"}));
  live.write(s.read("ask"));
  CHECK(live.read_line() == "000");
  CHECK_THAT(s.jail({"allow", "--server", "none", "api.test"}).err, has("these have: db"));
  CHECK(s.jail({"allow", "--server", "db", "api.test"}));
  CHECK(live.finish(s.read("ask")).out == "404\n");

  Process asking(s.jailed(kClaude + Strings{"--ask", "sh", "-c", "jail __mcp-server db < ask"}));
  CHECK(answer_next(s, {"yes"})["kind"] == "server_host");
  CHECK(asking.finish().out == "404\n");

  Pty terminal(s.jailed(kClaude + Strings{"sh", "-c", "jail __mcp-server db < ask"}));
  terminal.expect("let the MCP server db connect to api.test:443?");
  terminal.expect("then Enter: ");
  terminal.type("2\r");
  terminal.expect("404");
  CHECK(terminal.finish());
  CHECK(s.in_server(fetch).out == "404\n");
}

TEST_CASE("a server gets the ports and key files that its entry names, and the command does not") {
  ServerScene s;
  const MockModel database(s, "true");
  const std::string fetch = "curl -so /dev/null -w '%{http_code}\n' " + database.url();
  s.write("~/keys/account.json", sys::format(R"({{"api_key": "{}"}})", kSecret));
  s.define(R"("db": {"command": "sh", "env": {"ACCOUNT": "@HOME/keys/account.json", "AT": ")" +
           database.url() + R"("}})");
  const std::string look = "grep -c 4f9a1c ~/keys/account.json; " + fetch;
  CHECK(s.in_server(look).out == "1\n404\n");
  CHECK_THAT(s.jail_sh(look, kClaude).out, !has("1\n") && !has("404"));
}

TEST_CASE("a server that a launcher starts gets the launcher's profile") {
  ServerScene s;
  s.env["NODE_ENV"] = "production";
  s.write("~/bin/npx", "#!/bin/sh\necho $NODE_ENV $1\n", 0755);
  s.define(
      R"("db": {"command": "@HOME/bin/npx", "args": ["server"], "env": {"TOKEN": "@SECRET"}})");
  CHECK(s.in_server("").out == "production server\n");
}

TEST_CASE("a server ends with its stand-in, and with the session") {
  ServerScene s;
  s.define_shell();
  const std::string name = "nap" + s.root;
  const auto runs = [&] { return s.host({"pgrep", "-f", "^" + name}).code == 0; };
  s.write("nap", "exec bash -c 'exec -a " + name + " sleep 600'\n");
  Process session(s.jailed(kClaude + Strings{"sh", "-c", R"(
      jail __mcp-server db < nap & read go; kill -9 $!; read go
      jail __mcp-server db < nap & read go)"}));
  for (const bool expected : {true, false, true}) {
    CHECK(eventually([&] { return runs() == expected; }));
    session.write("\n");
  }
  CHECK(session.finish().err.empty());
  CHECK_FALSE(runs());
}

TEST_CASE("a server that the user or the org has turned off cannot be started") {
  ServerScene s;
  s.define_shell();
  const auto runs = [&](const std::string& settings) {
    s.write("~/.claude/settings.json", settings);
    return s.in_server("echo $MODE").out == "readonly\n";
  };
  CHECK_FALSE(runs(R"({"deniedMcpServers": [{"serverName": "db"}]})"));
  CHECK_FALSE(runs(R"({"deniedMcpServers": [{"serverCommand": ["sh"]}]})"));
  CHECK_FALSE(runs(R"({"allowedMcpServers": [{"serverCommand": ["run", "db"]}]})"));
  CHECK(runs(R"({"allowedMcpServers": [{"serverCommand": ["sh"]}]})"));
  CHECK_THAT(s.jail_sh("cat ~/.claude/settings.json", kClaude).out, has("__mcp-server"));
  const OrgPolicy policy("[ceiling]\nnetwork.allow = ['api.anthropic.com']");
  CHECK_FALSE(runs("{}"));
  CHECK_THAT(s.in_server("").err, has("MCP server db: it gets no secrets") &&
                                      has("your organisation's policy") && !has(kSecret));
}

TEST_CASE("a server without secrets stays with the agent, and its entry arrives whole") {
  ServerScene s;
  s.env["WORKSPACE"] = "blue";
  s.define(
      R"("plain": {"command": "sh", "args": ["--key", "name", "--sort-key", "age", "${WORKSPACE}"]},
              "web": {"type": "http", "url": "https://mcp.test/mcp"})");
  const Result run = s.jail_sh("jq -c .mcpServers.plain ~/.claude.json; echo $WORKSPACE", kClaude);
  CHECK(run.out == R"({"args":["--key","name","--sort-key","age","blue"],"command":"sh"})"
                   "\n\n");
  CHECK(
      run.err ==
      "jail: left out of your set-up:\n      MCP server web: its host mcp.test is not allowed yet "
      "(to bring it in: jail allow --save mcp.test)\n");
  CHECK(s.jail_sh("true", kClaude + Strings{"--allow", "mcp.test"}).err.empty());

  s.env["TEAM"] = "blue";
  s.write("~/.codex/config.toml", R"([mcp_servers.web]
      url = "http://localhost:8123/mcp"
      bearer_token_env_var = "UNSET_TOKEN"
      env_http_headers = { X-Api-Key = "A_LONG_NAME_THAT_IS_NOT_SET", X-Team = "TEAM" })");
  const Result codex = s.jail_sh("cat ~/.codex/config.toml; echo team=$TEAM", {"-p", "codex"});
  CHECK_THAT(codex.out,
             has("UNSET_TOKEN") && has("A_LONG_NAME_THAT_IS_NOT_SET") && has("team=blue"));
  CHECK(codex.err.empty());
}

TEST_CASE("servers in a file on the command line, as an editor saves it, get their own jails") {
  ServerScene s;
  s.define(std::string(R"("db": )") + kShell, "~/servers.json");
  s.write("~/servers.json", "\xef\xbb\xbf// Mine\r\n" + s.read("~/servers.json") + "\r\n");
  const Result run = s.jail(
      kClaude + Strings{"sh", "-c", "cat \"$1\"; echo 'echo ${#TOKEN}' | jail __mcp-server db",
                        "--mcp-config", s.path("~/servers.json")});
  CHECK_THAT(run.out, has("__mcp-server") && has("21\n") && !has(kSecret));
}

}  // namespace jail::test::THIS_FILE
