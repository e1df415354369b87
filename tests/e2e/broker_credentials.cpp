#include <csignal>

#include "support/broker_lab.h"
#include "support/catch.h"
#include "sys/codec.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

const std::string kEntry = BrokerLab::kCredential;
constexpr const char* kCheck = R"(curl -s -H "Authorization: Bearer $TOKEN" https://a.test/check)";

TEST_CASE_METHOD(BrokerLab, "broker: a secret from any source works, and cannot be found inside") {
  const std::string from = GENERATE(
      "", "from.env = 'OTHER'", "from.file = 'acme.txt'",
      "from = { file = 'keys.json', key = 'acme.key' }", "from.command = ['~/bin/print']",
      "from = [{ env = 'UNSET' }, { command = ['false'] }, { command = ['~/bin/print'] }]");
  CAPTURE(from);
  if (!from.empty()) env.erase("TOKEN");
  if (from.find("OTHER") != std::string::npos) env["OTHER"] = kSecret;
  if (from.find("txt") != std::string::npos)
    write("acme.txt", sys::format("\xef\xbb\xbf{}\r\n", kSecret));
  if (from.find("json") != std::string::npos)
    write("keys.json", sys::format(R"({{"acme": {{"key": "{}"}}}})", kSecret));
  write("~/bin/print", sys::format("#!/bin/sh\necho {}; echo a note", kSecret), 0755);

  const Result run = inside(kCheck + search_for(kSecret), "env.pass = ['*']\n" + kEntry + from);
  CHECK(run.out == "accepted\nsearched\n");
  CHECK(run.err.empty());
}

TEST_CASE_METHOD(BrokerLab, "broker: the search does find a secret that is let in") {
  write("acme.txt", kSecret);
  const Result run = inside(kCheck + search_for(kSecret), "env.expose = ['TOKEN']\n" + kEntry);
  CHECK_THAT(run.out, has("accepted") && has("FOUND in the environment") && has("/environ") &&
                          has("acme.txt"));
}

TEST_CASE_METHOD(BrokerLab, "broker: a secret gets in under no other name, and is never shown") {
  env["HEADERS"] = sys::format("X-Key: {}", kSecret);
  const std::string profile = "env.pass = ['HEADERS', 'TOK*']\n" + kEntry;
  const Result run =
      jail_sh("echo $HEADERS; echo X-Key: $TOKEN", with(profile) + Strings{"-v", "--env", "TOKEN"});
  const Strings lines = sys::split(run.out, '\n');
  REQUIRE(lines.size() == 2);
  CHECK(lines[0] == lines[1]);
  CHECK_THAT(run.out + run.err, !has(kSecretTail) && has("TOKEN, from $TOKEN, for a.test"));
  CHECK_THAT(jail(Strings{"explain", "--json"} + with(profile)).out,
             !has(kSecretTail) && has("TOKEN, from $TOKEN"));

  const Result late = inside("echo ran", profile + "from.command = ['printenv', 'TOKEN']");
  CHECK(late.code == 125);
  CHECK_THAT(late.err,
             has("credential TOKEN: its secret is also in $HEADERS") && !has(kSecretTail));
}

TEST_CASE_METHOD(BrokerLab, "broker: a placeholder keeps its shape from run to run") {
  const std::string first = inside("echo $TOKEN", kEntry + "prefix = 'acme_'").out;
  env["TOKEN"] = "another-secret";
  CHECK(first.starts_with("acme_"));
  CHECK(inside("echo $TOKEN", kEntry + "prefix = 'acme_'").out == first);
  CHECK(inside("echo $TOKEN", kEntry + "placeholder = 'fixed-0000000000000'").out ==
        "fixed-0000000000000\n");
}

TEST_CASE_METHOD(BrokerLab, "broker: it swaps in headers, and nowhere else") {
  const Result run = inside(R"(
      curl -s https://a.test/one -H "Authorization: token $TOKEN" -H "X-Key: $TOKEN"
      curl -s https://a.test/two -u "me:$TOKEN"
      curl -s "https://a.test/digest?$TOKEN" -d "$TOKEN" -A "$TOKEN" -H "X-Amz-Meta-A: $TOKEN"
      printf %s "$TOKEN" | sha256sum | cut -d' ' -f1)");
  CHECK_THAT(service.seen(), has(sys::format("[authorization: token {0}] [x-key: {0}]", kSecret)));
  CHECK_THAT(service.seen(), has("Basic " + sys::to_base64(sys::format("me:{}", kSecret))));
  CHECK_THAT(service.last(), has("/digest?jailplaceholder") && !has(kSecret));
  const Strings lines = sys::split(run.out, '\n');
  REQUIRE(lines.size() == 4);
  CHECK(lines[2] == lines[3]);
  CHECK_THAT(run.err, has("not for the header user-agent") && has("it was in the URL"));
  CHECK_THAT(jail({"log"}).out, has("TOKEN to a.test") && has("it was in the URL"));
}

TEST_CASE_METHOD(BrokerLab,
                 "broker: outside its scope a placeholder goes unchanged, and is named") {
  const Cases cases = {
      {"http://b.test/v1/x", "b.test:80 unchanged: that is not one of its hosts"},
      {"https://sub.a.test/v1/x", "sub.a.test:443 unchanged: that is not one of its hosts"},
      {"http://a.test/v1/x", "a.test:80 unchanged: the connection has no TLS"},
      {"https://a.test/keys", "it is not for GET /keys"},
      {"https://a.test/v1/../keys --path-as-is", "it is not for GET /keys"},
      {"https://a.test/v1/KEYS", "it is not for GET /v1/KEYS"},
      {"https://a.test/v1/x -X DELETE", "it is not for DELETE /v1/x"},
      {"https://a.test/v1/x -X TRACE", "it is not for TRACE /v1/x"},
      {"https://a.test/v1/x -H X-HTTP-Method-Override:DELETE", "it is not for GET as DELETE"},
  };
  for (const auto& [request, notice] : cases) {
    INFO(request);
    const Result run =
        inside(R"(for to in https://a.test/v1/check ')" + request +
                   R"('; do curl -s -H "Authorization: Bearer $TOKEN" $to; done)",
               kEntry +
                   "methods = ['get', 'TRACE']\npaths = ['/v1/**']\nexcept = ['/v1/keys']\n"
                   "[[network.rule]]\nhost = 'sub.a.test'");
    CHECK_THAT(run.out, has("accepted"));
    CHECK_THAT(service.last(), has("Bearer jailplaceholder") && !has(kSecret));
    CHECK_THAT(run.err, has("jail: the placeholder for TOKEN went to ") && has(notice));
  }
}

TEST_CASE_METHOD(BrokerLab, "broker: a loopback gateway gets the secret only if it is named") {
  const Cases cases = {
      {"hosts = ['localhost:8080', '127.0.0.1:8443']", "accepted\n"},
      {"hosts = ['localhost:9']", "rejected\n"},
  };
  for (const auto& [entry, answer] : cases) {
    const Result run =
        jail_sh(R"(
      for to in 127.0.0.1:8080 https://localhost:8443 '--noproxy x localhost:8080'; do
        curl -s -H "Authorization: Bearer $TOKEN" $to/check
      done)",
                with("network.host_ports = [8080, 8443]\n[[credential]]\nenv = 'TOKEN'\n" + entry));
    CHECK(run.out == answer + answer + answer);
  }
}

TEST_CASE_METHOD(BrokerLab, "broker: a secret that a response echoes is masked") {
  const Strings cases = {"echo",
                         "echo?split",
                         "echo?close",
                         "echo?large",
                         "echo?json",
                         "echo?redirect",
                         "echo?path",
                         "echo?base64 | tail -n1 | base64 -d",
                         "echo --compressed",
                         "echo?force --compressed",
                         "echo -r 0-24 --next -s -H \"$h\" https://a.test/echo -r 25-60"};
  for (const auto& way : cases) {
    CAPTURE(way);
    const std::string script = R"(h="Authorization: Bearer $TOKEN"; curl -sS )" +
                               std::string(way.find("-r") == std::string::npos ? "-i" : "") +
                               R"( -H "$h" https://a.test/)" + way;
    CHECK_THAT(host_sh(script).out, has(kSecretTail));
    const Result run = inside(script);
    CHECK(run.code == 0);
    CHECK_THAT(service.last(), has(kSecret));
    CHECK_THAT(run.out,
               !has(kSecretTail) && (has("Bearer") || has("compressed a response unasked")));
  }
}

TEST_CASE_METHOD(BrokerLab, "broker: an echo comes back as the placeholder, also from Basic") {
  const Result run = inside(R"sh(
      test "$(curl -s -H "Authorization: $TOKEN" https://a.test/echo)" = "<$TOKEN>" && echo same
      for user in a ab abc; do
        curl -s -u $user:$TOKEN https://a.test/echo | sed 's/<Basic //; s/>//' | base64 -d
      done)sh");
  CHECK_THAT(run.out, has("same") && has("abc:") && !has("secret") && !has("0123"));
}

TEST_CASE_METHOD(BrokerLab, "broker: a short password is masked in the echo of its Basic login") {
  env["TOKEN"] = "pw4711";
  const std::string login = sys::to_base64("me:pw4711");
  const std::string script = R"(for way in echo 'echo?split' 'echo?json'; do
      curl -s -u me:$TOKEN https://a.test/$way; done)";
  CHECK_THAT(host_sh(script).out, has(login));
  service.forget();
  CHECK_THAT(inside(script).out, has(sys::to_base64("me:jailplace")) && !has(login));
  CHECK_THAT(service.last(), has(login));
}

TEST_CASE_METHOD(BrokerLab, "broker: a WebSocket gets the secret, and its frames are masked") {
  write("talk.py", R"(
import os, websocket
socket = websocket.create_connection("wss://a.test/socket", header={
    "Authorization": os.environ["TOKEN"], "Sec-WebSocket-Extensions": "permessage-deflate"})
for word in ("one", "two"):
    socket.send(word)
    print(socket.recv()))");
  CHECK(host_sh("/usr/bin/python3 talk.py").out == sys::format("one {0}\ntwo {0}\n", kSecret));
  const Result run = inside("/usr/bin/python3 talk.py");
  CAPTURE(run);
  CHECK_THAT(run.out,
             has("one jailplaceholder") && has("two jailplaceholder") && !has("abcdefghij"));
  CHECK_THAT(service.last(), has(kSecret) && !has("deflate"));
}

TEST_CASE_METHOD(BrokerLab, "broker: a bad credential stops the launch, and is named") {
  link("planted", write("~/private", kSecret));
  const Cases cases = {
      {"", "the credential ACME has no hosts"},
      {"hosts = []", "the credential ACME has no hosts"},
      {"hosts = ['*']", "sent to every host"},
      {"hosts = ['a.test']", "credential ACME: $ACME is missing or empty"},
      {"hosts = ['a.test']\nfrom.file = '~/none'", "credential ACME: ~/none is missing"},
      {"hosts = ['a.test']\nfrom.command = ['no-such']",
       "credential ACME: the command no-such is missing"},
      {"hosts = ['a.test']\nfrom.command = ['sh', '-c', 'echo $TOKEN; exit 3']",
       "credential ACME: the command sh exited with status 3"},
      {"hosts = ['a.test']\nfrom.command = ['true']",
       "credential ACME: the command true printed no"},
      {"hosts = ['a.test']\nfrom.command = ['yes']",
       "credential ACME: the command yes printed too"},
      {"hosts = ['a.test']\nfrom.command = ['printf', 'a\\rb']", "control character"},
      {"hosts = ['a.test']\nfrom.file = 'planted'", "a link that a jailed command could have made"},
      {"hosts = ['a.test']\nfrom = { env = 'A', file = 'b' }", "exactly one of env, file and"},
      {"hosts = ['a.test']\npaths = ['v1/*']", "not a pattern for a URL's path"},
      {"hosts = ['a.test']\nmethods = []", "methods is empty"},
      {"hosts = ['a.test']\npath = ['/']", "did you mean paths?"},
  };
  for (const auto& [entry, message] : cases) {
    const Result run = inside("echo ran", "[[credential]]\nenv = 'ACME'\n" + entry);
    CHECK(run.code == 125);
    CHECK(run.out.empty());
    CHECK_THAT(run.err, has(message) && has("broker.toml:") && !has(kSecretTail));
  }
}

TEST_CASE_METHOD(BrokerLab, "broker: an optional credential may be missing") {
  env.erase("TOKEN");
  const Result unset = inside("echo ${TOKEN-unset}", kEntry + "optional = true");
  CHECK(unset.out + unset.err == "unset\n");
  const Result failed = inside(kCheck, kEntry + "optional = true\nfrom.command = ['false']");
  CHECK(failed.out + failed.err == "rejected\n");
  CHECK_THAT(service.last(), !has("authorization"));
}

TEST_CASE_METHOD(BrokerLab, "broker: the project has no say in a credential's command") {
  write("bin/printenv", "#!/bin/sh\ntouch " + path("ran") + "; echo planted", 0755);
  env["PATH"] = project + "/bin:bin:" + env["PATH"];
  CHECK(inside(kCheck, kEntry + "from.command = ['printenv', 'TOKEN']").out == "accepted\n");
  CHECK(inside(kCheck, kEntry + "from.command = ['sh', '-c', 'test $PWD = / && printenv TOKEN']")
            .out == "accepted\n");
  for (const auto& words : Strings{"'bin/printenv'", "'~/src/app/bin/printenv'",
                                   "'sh', '" + path("bin/printenv") + "'"}) {
    const Result run = inside("true", kEntry + "from.command = [" + words + "]");
    CHECK(run.code == 125);
    CHECK_THAT(run.err, has("which a jailed command could change"));
  }
  write(".jail.toml", kEntry + "from.command = ['touch', '" + home + "/ran']");
  CHECK(jail({"true"}));
  CHECK(jail(Strings{"explain"} + with(kEntry + "from.command = ['touch', '" + home + "/ran']")));
  CHECK_FALSE((exists("ran") || exists("~/ran")));
  CHECK(host_sh("printenv TOKEN").out == "planted\n");
}

TEST_CASE_METHOD(BrokerLab, "broker: jail can be stopped while a credential's command hangs") {
  Process run(
      jailed(with(kEntry + "from.command = ['sh', '-c', 'echo waiting >&2; exec sleep 987.5']") +
             Strings{"true"}));
  run.await_error_text("waiting");
  run.signal(SIGTERM);
  CHECK_FALSE(run.finish());
  CHECK(processes_with("987.5").empty());
}

}  // namespace
}  // namespace jail::test::THIS_FILE
