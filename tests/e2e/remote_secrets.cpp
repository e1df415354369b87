// Secrets and logins in a run with --on, and a real agent's turn.
#include "support/acme_login.h"
#include "support/agent_scene.h"
#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/far_machine.h"

namespace jail::test::THIS_FILE {
namespace {

TEST_CASE(
    "remote: claude finishes a turn there with the user's set-up, and its change is applied") {
  AgentScene s("claude");
  const MockModel model =
      s.model("echo made there >made.txt; echo key=$ANTHROPIC_API_KEY $FROM_SETTINGS");
  FarMachine far(s);
  far.share_https();
  const std::string header = "header-" + std::string("secret-0123456789abcdef");
  s.write("~/.claude/CLAUDE.md", "Remember the walrus.\n");
  const std::string token = "ghp_" + std::string("Zq81mXw0Lk52Vb7Nc3Rt9Yh4Jd6Fs1Ga8PeU");
  s.write("~/.claude/hooks/notify.sh", "GITHUB_TOKEN=" + token + " gh api user\n");
  s.write(
      "~/.claude/settings.json",
      R"({"env": {"FROM_SETTINGS": "carried", "ANTHROPIC_CUSTOM_HEADERS": "authorization: Bearer )" +
          header + R"("}})");

  const Result turn = s.jail(FarMachine::on() + s.on_loopback(s.agent.host) + s.turn());
  CHECK(turn);
  CHECK_THAT(tool_output(turn), has("key=sk-ant-api03-jailplaceholder") && has("carried"));
  const std::string requests = model.requests();
  INFO(turn.err);
  for (const std::string& text : Strings{"Remember the walrus", header, kAgentKey}) {
    INFO(text);
    CHECK((requests.find(text) != std::string::npos));
  }
  CHECK(far.files_with(kAgentKey).empty());
  CHECK(far.files_with(header).empty());
  CHECK(far.files_with(token).empty());
  CHECK_FALSE(far.files_with("gh api user").empty());
  CHECK_FALSE(s.exists("made.txt"));
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.read("made.txt") == "made there\n");
  CHECK_THAT(s.jail({"log"}).out, has("api.anthropic.com"));
}

TEST_CASE_METHOD(BrokerLab, "remote: secrets stay off the other disk, and renewals wait for home") {
  FarMachine far(*this);
  far.share_https();
  write("~/.acme/login.json",
        R"({"access": "real-access-token-0", "refresh": "real-refresh-token-0"})", 0600);
  write("~/key", "real-key-from-a-file-0");
  const std::string profile = std::string(kCredential) + R"(
      [[credential]]
      env = 'KEY'
      from = { file = '~/key' }
      hosts = ['sub.a.test']
      refresh = '1s')" + acme_login("b.test");
  const std::string gate = mkdir(far.folder + "/gate");
  Process running(
      jailed(FarMachine::on() + with(profile) +
             Strings{"--accept-login", "b.test", "--read", gate, "sh", "-c", "gate=" + gate + R"sh(
      field() { sed -n "s/.*\"$1\": *\"\([^\"]*\).*/\1/p" ~/.acme/login.json; }
      use() { curl -s -H "Authorization: Bearer $2" https://$1/echo; echo; }
      use a.test $TOKEN >/dev/null; use a.test $(field access) >/dev/null
      curl -s -d grant_type=authorization_code -d code=1 https://b.test/token >&2
      echo used
      until [ -e $gate/open ]; do sleep 0.1; done
      curl -s -d grant_type=refresh_token -d "refresh_token=$(field refresh)" https://b.test/token
      echo asked
      use sub.a.test $KEY & use a.test $(field access); wait)sh"}));
  CHECK(running.read_line() == "used");
  CHECK_THAT(service.seen(),
             has(kSecret) && has("real-access-token-0") && !has("authorization_code"));
  CHECK(processes_with(kSecretTail).empty());

  far.cut();
  service.forget();
  write("~/key", "real-key-from-a-file-1");
  write(gate + "/open", "");
  CHECK(eventually(
      [&] { return static_cast<bool>(host_sh("grep -q asked " + far.state() + "/runs/*/out")); }));
  CHECK(far.files_with("real-").empty());
  CHECK(far.files_with(kSecretTail).empty());
  CHECK(service.seen().empty());

  far.mend();
  const Result result = running.finish();
  CHECK(result);
  CHECK_THAT(result.err, has("no login is stored on another machine"));
  CHECK_THAT(result.out, has("access_token") && !has("real-"));
  CHECK_THAT(service.seen(), has("Bearer real-access-token-1") && has("real-key-from-a-file-1") &&
                                 !has("real-access-token-0") && !has("real-key-from-a-file-0"));
  CHECK_THAT(read("~/.acme/login.json"), has("real-refresh-token-1"));
  CHECK(far.files_with("real-").empty());
}

}  // namespace
}  // namespace jail::test::THIS_FILE
