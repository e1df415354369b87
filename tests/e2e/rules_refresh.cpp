#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/gvisor.h"
#include "sys/codec.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

const std::string kFirst = "first-Zq81mXw04LpT";
const std::string kCommand = "{ command = ['~/bin/token'] }";

/// The service accepts only kSecret, and the source starts with another token.
struct RefreshLab : BrokerLab {
  RefreshLab() {
    env.erase("TOKEN");
    write("~/token", kFirst);
    write("~/bin/token", "#!/bin/sh\necho >> ~/readings; cat ~/token", 0755);
  }

  /// Starts a shell in a jail, for say().
  void start(const std::string& from, const std::string& refresh) {
    const std::string more = refresh.empty() ? "" : "\nrefresh = '" + refresh + "'";
    start_with(with(kCredential + ("from = " + from) + more));
  }
  void start_with(const Strings& options) {
    shell.emplace(jailed(options + Strings{"sh"}));
    REQUIRE(say("echo ready") == "ready");
  }
  /// The output of `script` in that shell, on one line.
  std::string say(const std::string& script) {
    shell->write("echo $(" + script + ")\n");
    return shell->read_line();
  }
  static std::string curl(const std::string& path) {
    return R"(curl -s -H "Authorization: Bearer $TOKEN" https://a.test/)" + path;
  }
  size_t readings() const { return read("~/readings").size(); }

  std::optional<Process> shell;
};

}  // namespace

TEST_CASE_METHOD(RefreshLab, "refresh: a source is read again after its time, and stays masked") {
  const std::string from = GENERATE(false, true) ? "{ file = '~/token' }" : kCommand;
  CAPTURE(from);
  start(from, "1s");
  const std::string echo = say(curl("echo"));
  CHECK_THAT(service.last(), has(kFirst));
  prepare(sys::format("echo {} > ~/new; mv ~/new ~/token", kSecret));
  CHECK(say("sleep 1.1;" + curl("echo")) == echo);
  CHECK_THAT(service.last(), has(kSecret));
  CHECK_THAT(echo, has("jailplaceholder"));
  CHECK_THAT(say(curl("echo?json") + ";" + curl("echo?split")), !has(kSecretTail));
  CHECK_THAT(say(search_for(kSecretTail)), has("searched") && !has("FOUND"));

  // Both values, in places where nothing else gives them away.
  say(sys::format("/bin/echo marker {} {}", kFirst, kSecret));
  shell->finish();
  const std::string log = prepare("cat $(find ~/.local/state/jail -name '*.jsonl')");
  if (!at_gvisor()) CHECK_THAT(log, has(R"("marker","$TOKEN","$TOKEN")"));  // It logs no program.
  CHECK_THAT(log, !has(kSecretTail) && !has(kFirst));
}

TEST_CASE_METHOD(RefreshLab, "refresh: a 401 causes one reading, and only with the key") {
  const std::string refresh = GENERATE("1h", "");
  start(kCommand, refresh);
  write("~/token", kSecret);
  CHECK(say("curl -s https://a.test/check;" + curl("peer >/dev/null")) == "rejected");
  CHECK(readings() == 1);
  CHECK(say(curl("check")) == "rejected");
  const std::string answer = refresh.empty() ? "rejected" : "accepted";
  CHECK(say("for i in 1 2 3 4; do " + curl("check") + " & done | uniq") == answer);
  CHECK(readings() == (refresh.empty() ? 1 : 2));
}

TEST_CASE_METHOD(RefreshLab, "refresh: a run of 401s does not cause a run of readings") {
  write("~/bin/token", "#!/bin/sh\necho >> ~/readings; echo wrong-token-$$", 0755);
  start(kCommand, "1h");
  CHECK(say(curl("check?[1-40] | uniq")) == "rejected");
  CHECK(readings() >= 2);
  CHECK(readings() < 20);
}

TEST_CASE_METHOD(RefreshLab, "refresh: a reading that hangs holds up neither the run nor its end") {
  start(kCommand, "1h");
  write("~/bin/token", "#!/bin/sh\necho >> ~/readings; exec sleep 7654", 0755);
  CHECK(say(curl("check")) == "rejected");
  say(curl("check >/dev/null 2>&1 &"));
  REQUIRE(eventually([&] { return readings() == 2; }));
  CHECK(say("curl -s https://b.test/") == "{}");
  CHECK(processes_with("7654").size() == 1);
  CHECK(shell->finish());
  CHECK(processes_with("7654").empty());
}

TEST_CASE_METHOD(RefreshLab,
                 "refresh: after a failure the last value serves, and jail tries again") {
  start(kCommand, "1s");
  prepare("rm ~/token");
  say("for i in 1 2; do sleep 1.1;" + curl("peer; done"));
  CHECK_THAT(service.last(), has(kFirst));
  write("~/token", kSecret);
  CHECK(say("sleep 1.1;" + curl("check")) == "accepted");
  const std::string err = shell->finish().err;
  CHECK_THAT(err, has("TOKEN was not renewed") && has("exited with status 1"));
  CHECK(err.find("not renewed") == err.rfind("not renewed"));
}

TEST_CASE_METHOD(RefreshLab,
                 "refresh: a source that has come within the command's reach is refused") {
  const bool is_file = GENERATE(false, true);
  start(is_file ? "{ file = '~/token' }" : kCommand, "1s");
  write("token", is_file ? kSecret : sys::format("#!/bin/sh\necho {}", kSecret), 0755);
  prepare(is_file ? "ln -sf $PWD/token ~/token" : "ln -sf $PWD/token ~/bin/token");
  CHECK_THAT(prepare(is_file ? "cat ~/token" : "~/bin/token"), has(kSecret));
  CHECK(say("sleep 1.1;" + curl("check")) == "rejected");
  CHECK_THAT(shell->finish().err, has("was not renewed") && has("a jailed command could"));
}

TEST_CASE_METHOD(RefreshLab, "refresh: explain shows it, and a wrong value is refused") {
  const auto explain = [&](const std::string& refresh) {
    return jail(Strings{"explain"} +
                with(kCredential + ("from = " + kCommand) + "\nrefresh = " + refresh));
  };
  CHECK_THAT(explain("'50m'").out, has("read again after 50m"));
  CHECK_THAT(explain("'soon'").err, has("duration"));
  CHECK_THAT(explain("'5ms'").err, has("at least 1s"));
  CHECK(readings() == 0);
}

TEST_CASE("refresh: AWS's exported key and claude's apiKeyHelper are read again") {
  Scene s;
  const MockService service(s, {"box.s3.amazonaws.com", "api.anthropic.com"});
  s.env["AWS_EC2_METADATA_DISABLED"] = "true";
  s.env["PATH"] = s.home + "/bin:" + s.env["PATH"];
  const std::string choose =
      sys::format("#!/bin/sh\nkey={}; [ -e $0.ran ] && key={}; touch $0.ran\n", kFirst, kSecret);
  s.write("~/bin/aws",
          choose + R"(printf '{"AccessKeyId": "AKIAREAL", "SecretAccessKey": "%s"}' $key)", 0755);
  s.write("~/bin/key", choose + "echo $key", 0755);
  s.write("~/.claude/settings.json", R"({"apiKeyHelper": "~/bin/key"})");
  const Result run = s.jail_sh(R"(
      for i in 1 2; do
        curl -s -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" --aws-sigv4 aws:amz:us-east-1:s3 \
            -H "x-amz-content-sha256: UNSIGNED-PAYLOAD" https://box.s3.amazonaws.com/object
        curl -s -H "Authorization: Bearer $JAIL_CLAUDE_HELPER_KEY" \
            https://api.anthropic.com/v1/models/check
      done)",
                               {"-p", "aws", "-p", "claude"});
  CAPTURE(run);
  CHECK(run.out == "rejected\nrejected\naccepted\naccepted\n");
}

}  // namespace jail::test::THIS_FILE
