// Other spellings of a request, and other places to start a program, than those that a rule names.
#include "support/catch.h"
#include "support/forge_lab.h"
#include "support/questions.h"

namespace jail::test::THIS_FILE {
namespace {

const std::string kTry = R"sh(
    try() { curl -s -m 20 -o /dev/null -w '%{http_code} ' "$@"; }
    upgrade() { try -H 'Connection: Upgrade' -H 'Upgrade: websocket' "$@"; }
)sh";

const std::string kDenyTouch = "[[command.rule]]\nmatch = ['touch', 'denied']\naction = 'deny'\n";
const std::string kAskTouch = "[[command.rule]]\nmatch = ['touch', 'asked']\naction = 'ask'\n";

}  // namespace

TEST_CASE_METHOD(BrokerLab, "requests: no spelling takes one past its question to a wider rule") {
  const std::string wide = "[[network.rule]]\nhost = 'a.test'\n";
  const std::string asking = wide + "methods = ['POST']\npaths = ['/deploy']\napprove = 'ask'\n";
  const std::string script = kTry + R"(
      for path in deploy Deploy 'deploy;x' deploy%2F %2564eploy deploy.json; do
        try -d x https://a.test/$path
      done
      try -d x -H 'X-HTTP-Method-Override: GET' https://a.test/deploy
      try -H 'X-HTTP-Method-Override: post' https://a.test/deploy
      try 'https://a.test/deploy?a=1&%5fmethod=POST'
      try https://a.test/deploy; try -d x https://a.test/deployed)";
  CHECK(jail_sh(script, with(wide + asking) + Strings{"--no-ask"}).out ==
        "403 403 403 403 403 403 403 403 403 200 200 ");
  CHECK_THAT(jail_sh(script, with(wide)).out, !has("403"));
}

TEST_CASE("graphql: a GET or a WebSocket takes no mutation past a rule for queries or pushes") {
  const ForgeLab s;
  s.write(s.service.folder() + "/graphql.json", "{}");
  const std::string script = kTry + R"(url=https://api.github.com/graphql
      try "$url?query=mutation"; try "$url?id=stored"; try -X GET -d '{}' $url; upgrade $url
      try 'https://api.github.com/repos/acme/app?page=2')";
  CHECK(s.jail_sh(script, {"-p", "github-read"}).out == "403 403 403 403 200 ");
  CHECK(s.jail_sh(script, s.with(kAgentBranches)).out == "403 403 403 403 200 ");
  CHECK_THAT(s.jail_sh(script, s.with("")).out, !has("403"));
}

TEST_CASE("pushes: an API on the git host is not reached by a WebSocket, or in the guise of LFS") {
  const ForgeLab s;
  const std::string script = kTry + R"(
      lfs() { try -H 'Content-Type: application/vnd.git-lfs+json' -d '{}' "$@"; }
      upgrade https://github.com/-/cable
      lfs https://github.com/api/v1/repos/acme/app/contents/x.git/info/lfs/verify
      echo; lfs https://github.com/acme/api.git/info/lfs/verify)";
  CHECK_THAT(s.jail_sh(script, s.with(kAgentBranches)).out, has("403 403 \n") && !has("\n403"));
  CHECK_THAT(s.jail_sh(script, s.with("")).out, !has("403"));
}

TEST_CASE("rules bind a service's own jail, and the session asks their questions") {
  const ForgeLab s;
  const std::string service = R"([[service]]
name = "worker"
profile = "github"
project = "write"
restart = "no"
command = ["sh", "-c", """touch denied; touch asked 1; touch asked 2
  git push origin main:agent/x
  touch asked 3 & until [ -e seen ]; do sleep 0.05; done; kill $!; touch done"""]
)";
  const std::string rules = kDenyTouch + kAgentBranches + "approve = 'ask'\n" + kAskTouch;
  const Strings wait = {"sh", "-c", "until [ -e done ]; do sleep 0.05; done; rm done"};
  const Strings options = {"-p", s.write("~/p.toml", service + rules)};
  Process run(s.jailed(options + wait));
  CHECK(answer_next(s, {"yes"})["text"] == "service worker: run touch asked?");
  answer_next(s, {"no"});
  CHECK(answer_next(s, {"yes"})["text"] == "service worker: push to github.com/acme/app?");
  next_question(s);
  s.write("seen", "");
  CHECK(run.finish());
  CHECK(s.exists("1"));
  CHECK(s.tip("agent/x") == "4");
  s.jail(options + Strings{"--no-ask"} + wait);
  CHECK_FALSE((s.exists("denied") || s.exists("2") || s.exists("3")));
  s.jail(Strings{"-p", s.write("~/p.toml", service)} + wait);
  CHECK((s.exists("denied") && s.exists("2")));
}

TEST_CASE("command rules: they bind an MCP server's own jail") {
  const Scene s;
  s.write("~/.claude.json",
          R"({"mcpServers": {"db": {"command": "sh", "env": {"TOKEN": "Zq7secret4f9a1c83"}}}})");
  const Strings server = {"-p", "claude", "--", "jail", "__mcp-server", "db"};
  const Strings rules = {"-p", s.write("~/p.toml", kDenyTouch + kAskTouch)};
  const std::string script = "touch denied; touch asked; ls denied asked; exit\n";
  Process run(s.jailed(rules + server));
  run.write(script);
  CHECK(answer_next(s, {"yes"})["text"] == "MCP server db: run touch asked?");
  CHECK(run.finish().out == "asked\n");
  CHECK(s.jail(server, script).out == "asked\ndenied\n");
}

TEST_CASE("command rules: a program is refused if jail cannot read its arguments or find it") {
  Scene s;
  // The kernel closes the memory of a process whose program its user may not read.
  s.prepare("cp /bin/sh closed; chmod 111 closed; cp /bin/touch touch");
  const std::string script = R"sh(./closed -c 'touch denied; echo $?'
      (mkdir gone; cd gone; rmdir ../gone; ../touch denied ../ran); touch allowed)sh";
  const Strings landlock = {"--isolation", "landlock"};
  const Result run = s.jail_sh(script, landlock + Strings{"-p", s.write("~/p.toml", kDenyTouch)});
  CHECK(run.out == "126\n");
  CHECK_THAT(run.err, has("jail cannot read its arguments"));
  CHECK(s.exists("allowed"));
  CHECK_FALSE((s.exists("denied") || s.exists("ran")));
  s.jail_sh(script, landlock);
  CHECK((s.exists("denied") && s.exists("ran")));
}

TEST_CASE("refresh: the value that a credential's command prints now is masked in the memory") {
  Scene s;
  s.prepare("git init -q");
  std::string folder = s.project;
  for (char& letter : folder) letter = std::isalnum(letter) == 0 ? '-' : letter;
  const std::string note = "~/.claude/projects/" + folder + "/memory/MEMORY.md";
  s.write(note, "it printed m4Rk7Wq2Zx9Lp3Vt\n");
  const std::string profile = s.write("~/p.toml", R"([[credential]]
env = "TOKEN"
hosts = ["a.test"]
refresh = "1h"
from = { command = ["printf", "%s%s", "m4Rk7Wq2", "Zx9Lp3Vt"] })");
  const Strings claude = {"--ephemeral", "-p", "claude"};
  CHECK(s.jail_sh("cat " + note, claude + Strings{"-p", profile}).out ==
        "it printed ****************\n");
  CHECK(s.jail_sh("cat " + note, claude).out == s.read(note));
}

}  // namespace jail::test::THIS_FILE
