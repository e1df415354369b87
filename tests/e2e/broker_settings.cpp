#include "support/broker_lab.h"
#include "support/catch.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

const std::string kEntry = BrokerLab::kCredential;

std::string check(const std::string& variable, const std::string& url) {
  return sys::format("curl -s -H \"Authorization: Bearer ${}\" {}/check\n", variable, url);
}

TEST_CASE_METHOD(BrokerLab, "broker settings: a gateway that the user set takes the secret") {
  const std::string profile = kEntry + "base_urls = [{ env = 'URL' }]\ngateway_paths = ['/v1/**']";
  const std::string script =
      check("TOKEN", "https://b.test/v1") + check("TOKEN", "https://b.test/keys");
  CHECK(inside("export URL=https://b.test\n" + script, profile).out == "rejected\nrejected\n");
  env["URL"] = "https://b.test/v1";
  CHECK(inside(script, profile).out == "accepted\nrejected\n");
  env["URL"] = "http://b.test/v1";
  const Result plain = inside(check("TOKEN", "http://b.test/v1"), profile);
  CHECK(plain.out == "rejected\n");
  CHECK_THAT(plain.err, has("no TLS") && has("env.expose"));
}

TEST_CASE_METHOD(BrokerLab, "broker settings: a provider's key goes to that provider only") {
  env["ONE"] = env["TWO"] = kSecret;
  write("~/providers.json", R"({"one": {"key": "ONE", "url": "https://a.test"},
                                "two": {"key": "${TWO}", "url": "https://b.test"},
                                "three": {"key": "a-literal-key"}})");
  const std::string profile = R"(
      [[credential]]
      named_by = [{ file = '~/providers.json', key = '*.key' }]
      base_urls = [{ file = '~/providers.json', key = '*.url' }])";
  CHECK(inside(check("ONE", "https://a.test") + check("TWO", "https://b.test") +
                   check("ONE", "https://b.test") + search_for(kSecret),
               profile)
            .out == "accepted\naccepted\nrejected\nsearched\n");
  CHECK_THAT(jail(Strings{"explain"} + with(profile)).out,
             has("TWO, from $TWO") && !has("literal"));

  const Result writable =
      jail_sh("echo ${ONE-unset}", with(profile) + Strings{"--write", path("~/providers.json")});
  CHECK(writable.out == "unset\n");
}

TEST_CASE_METHOD(BrokerLab, "broker settings: an entry can be like an earlier one") {
  env["SAME"] = env["MOVED"] = kSecret;
  env["URL"] = "https://sub.a.test";
  const std::string profile = kEntry + R"(paths = ['/v1/**']
      base_urls = [{ env = 'URL' }]
      [[credential]]
      env = 'SAME'
      like = 'TOKEN'
      [[credential]]
      env = 'MOVED'
      like = 'TOKEN'
      hosts = ['b.test'])";
  CHECK(inside(check("SAME", "https://sub.a.test/v1") + check("MOVED", "https://b.test/v1") +
                   check("SAME", "https://a.test") + check("MOVED", "https://sub.a.test/v1"),
               profile)
            .out == "accepted\naccepted\nrejected\nrejected\n");
  CHECK_THAT(inside("true", "[[credential]]\nenv = 'SAME'\nlike = 'NONE'").err,
             has("no credential NONE comes before"));
}

TEST_CASE_METHOD(BrokerLab, "broker settings: seeded files get the placeholder") {
  write("~/notes.txt", sys::format("key: {}\n", kSecret));
  write("~/app.json",
        sys::format(R"({{"keys": {{"a": "{}", "b": "private"}}, "seen": ["{}", "private"]}})",
                    kSecret, kSecretTail));
  write("compare.py", R"py(
import json, os, sys
token = os.environ["TOKEN"]
print(json.load(sys.stdin) == {"keys": {"a": token}, "seen": [token[-20:]]}))py");
  const Result run = inside(
      "grep -qxF \"key: $TOKEN\" ~/notes.txt && echo copied; python3 compare.py < ~/app.json" +
          std::string("; grep -r ") + kSecretTail + " ~; echo searched",
      kEntry +
          "remembered_tail = 20\n[home]\nseed = ['~/notes.txt']\n"
          "json = [{ path = '~/app.json', drop = ['keys.*', 'seen.*'] }]");
  CHECK(run.out == "copied\nTrue\nsearched\n");
}

TEST_CASE_METHOD(BrokerLab, "broker settings: the jail cannot take a gateway's place") {
  const std::string gateway = "[[credential]]\nenv = 'TOKEN'\nhosts = ['localhost:4000']";
  CHECK(inside("true", "network.publish = ['4001:3000']\n" + gateway));
  const Result run = inside("true", "network.publish = ['4000:3000']\n" + gateway);
  CHECK(run.code == 125);
  CHECK_THAT(run.err, has("port 4000 of your machine: a credential is sent there"));
}

TEST_CASE_METHOD(BrokerLab,
                 "broker settings: a secret on jail's command line is neither shown nor recorded") {
  env.erase("TOKEN");
  const Result run = jail_sh(check("TOKEN", "https://a.test") + search_for(kSecret),
                             with(kEntry) + Strings{"--report", path("~/report.json"), "--env",
                                                    sys::format("TOKEN={}", kSecret)});
  CHECK(run.out == "accepted\nsearched\n");
  CHECK_THAT(read("~/report.json") + jail({"log", "--json"}).out,
             has("exit_code") && has("/check"));
  CHECK(host_sh(sys::format("grep -rl {} ~; echo searched", kSecretTail)).out == "searched\n");
}

}  // namespace
}  // namespace jail::test::THIS_FILE
