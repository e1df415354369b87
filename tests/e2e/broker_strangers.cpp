#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/net_lab.h"
#include "support/pty.h"
#include "support/questions.h"
#include "sys/codec.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::test::THIS_FILE {
namespace {

using network::count;

const std::string kStranger = "stranger-0123456789-of-someone-else";
const std::string kOwnKeysOnly = "network.own_keys_only = ['a.test', 'b.test']\n";
const std::string kProfile = kOwnKeysOnly + BrokerLab::kCredential;
const std::string kLogin = R"(
    [[oauth]]
    name = 'acme'
    token_url = 'https://b.test/token'
    token = [{ key = 'access', field = 'access_token', hosts = ['a.test'] }]
)";
const std::string kTools = "K=" + kStranger + R"sh(
    status() { curl -s -o /dev/null -w 'status-%{http_code}.\n' "$@"; }
    own="Authorization: Bearer $TOKEN"
    member() { sed -n "s/.*\"$1\": *\"\([^\"]*\).*/\1/p"; }
)sh";
const std::string kUse = kTools + "status -H \"x-api-key: $K\" https://a.test/\n";
const std::string kLogIn =
    kTools + "status -d grant_type=authorization_code -d code=1 https://b.test/token\n";

std::string fingerprint() { return sys::sha256_hex(kStranger).substr(0, 32); }

void answer(Pty& pty, const std::string& choice) {
  pty.expect("then Enter: ");
  pty.type(choice + "\r");
}

std::string status(Pty& pty) {
  pty.expect("status-");
  return pty.expect(".");
}

TEST_CASE_METHOD(BrokerLab, "strangers: a key is refused wherever it stands") {
  const Strings ways = {
      R"(-H "Authorization: Bearer $K")",
      R"(-H "authorization: $K")",
      R"(-H "Authorization: $K $TOKEN")",
      R"(-H "Authorization: Bearer $K,$TOKEN")",
      R"(-H "Authorization: Bearer $K$TOKEN")",
      R"(-H "$own" -H "Authorization: token $K")",
      R"(-H "$own" -H "X-API-KEY: $K")",
      R"(-H "x_goog_api_key: $K")",
      R"(-H "Ocp-Apim-Subscription-Key: $K")",
      R"(-H "X-Anything: Bearer $K")",
      R"(-u "user:$K")",
      R"(-u "$K:")",
      R"(-u "$K:$TOKEN")",
      R"(-H "$own" -b "theme=; session=$K")",
      R"(-G -d "key=$K")",
      R"(-G -d "a=1;%6bey=$K")",
      R"(-G -d "access_token=$K" -H "$own")",
      R"(-G -d "upload_id=$K")",
      R"(-G -d "%24httpHeaders=X-Goog-Api-Key:$K")",
      R"(-G -d "X-Amz-Credential=$K/20250101/r/s/aws4_request")",
      R"(-H "Sec-WebSocket-Protocol: realtime, vendor-insecure-api-key.$K")",
      R"(-H "Sec-WebSocket-Protocol: bearer, $K")",
      R"(-H "Authorization: AWS4-HMAC-SHA256 Credential=$K/d/r/s/aws4_request, Signature=1")",
      R"(-d grant_type=refresh_token -d "refresh_token=$K")",
      R"(--json "{\"refresh_token\": \"$K\", \"refresh_token\": \"$TOKEN\"}")",
      R"(--json "{\"api\\u005fkey\": \"$K\"}" -H "$own")",
      R"(-H "Transfer-Encoding: chunked" -d "access_token=$K")",
      R"(-H "Transfer-Encoding: chunked" --json "{\"api_key\": \"$K\"}")",
      R"(-H "Content-Encoding: gzip" --data-binary @form.gz)",
      R"(-d @padding -d "access%5ftoken=$K")",
      R"(--json '{"text": "' --json @padding --json "\", \"api_key\": \"$K\"}")",
      R"(-H "Content-Type: multipart/mixed; boundary=b" -d "Authorization: Bearer $K")",
  };
  prepare("echo access_token=" + kStranger + " | gzip > form.gz");
  write("padding", std::string(300'000, 'a'));
  std::string script = kTools;
  for (const auto& way : ways) script += "status " + way + " https://a.test/v1/messages\n";
  const Result refused = inside(script, kProfile);
  CHECK(count(refused.out, "status-403.") == ways.size());
  CHECK(service.seen().empty());

  inside(script, kCredential);
  CHECK(count(service.seen(), "/v1/messages") == ways.size());
}

TEST_CASE_METHOD(BrokerLab,
                 "strangers: a refusal is explained, logged and named, without the key") {
  write("key", kStranger);
  const Result run =
      inside("curl -s -H @- https://a.test/v1 <<E\nx-api-key: $(cat key)\nE", kProfile);
  const std::string why = "a key that is not yours was in the header x-api-key";
  CHECK_THAT(run.out, has("jail: blocked a.test:443: " + why));
  CHECK_THAT(run.err, has(why) && has("jail allow --save --key " + fingerprint()));
  CHECK_THAT(jail({"log"}).out, has("BLOCKED GET a.test:443/v1") && has(why));

  CHECK(inside(kUse, kProfile).out == "status-403.\n");
  CHECK(jail({"allow", "--save", "--key", fingerprint()}));
  CHECK(inside(kUse, kProfile).out == "status-200.\n");
  CHECK(jail({"allow", "--revoke", "--key", fingerprint()}));
  CHECK(inside(kUse, kProfile).out == "status-403.\n");
  CHECK_THAT(jail({"allow", "--save", "--key", kStranger}).err,
             has("not a key's fingerprint") && !has(kStranger));
}

TEST_CASE_METHOD(BrokerLab, "strangers: the user's own keys, and ordinary requests, pass") {
  env["OTHER"] = "exposed-0123456789";
  env["MY_HEADERS"] = "X-Team: one\nX-Team-Key: in-a-header-0123456789";
  const Result run = inside(kTools + R"sh(
      curl -s -H "$own" https://a.test/check
      status -u "x-access-token:$TOKEN" https://a.test/
      status -H "x-api-key: $OTHER" "https://b.test/?key=$OTHER"
      status -H "$(echo "$MY_HEADERS" | tail -1)" https://a.test/
      status -H "Idempotency-Key: $K" -H "Authorization: Bearer" "https://a.test/?pageToken=$K"
      status -H "$own" --json "{\"messages\": [{\"api_key\": \"x&api_key=$K\"}]}" https://a.test/
      status -H "x-api-key: $K" https://sub.a.test/)sh",
                            "env.pass = ['OTHER', 'MY_HEADERS']\n" + kProfile);
  CHECK(run.out.starts_with("accepted\n"));
  CHECK(count(run.out, "status-200.") == 6);
  CHECK(run.err.empty());

  const std::string both = kUse + R"(curl -s -H "$own" https://a.test/check)";
  CHECK(inside(both, "env.expose = ['TOKEN']\n" + kProfile).out == "status-403.\naccepted\n");
  for (const std::string& yes : {"network.accept_keys = ['" + sys::sha256_hex(kStranger) + "']\n",
                                 std::string("network.accept_any_key = ['a.test']\n")}) {
    CHECK(inside(kUse, yes + kProfile).out == "status-200.\n");
  }
}

TEST_CASE_METHOD(BrokerLab, "strangers: a large prompt that quotes a key arrives whole") {
  const std::string prompt =
      sys::format(R"({{"messages": [{{"api_key": "{0}", "text": "{1}&api_key={0}"}}]}})", kStranger,
                  std::string(1'000'000, 'a'));
  write("prompt.md", prompt);
  const std::string digest = sys::sha256_hex(prompt) + "\n";
  CHECK(inside(kTools + R"sh(
      curl -s -H "$own" --json @prompt.md https://a.test/digest
      curl -s -H "$own" -H "Transfer-Encoding: chunked" --json @prompt.md https://a.test/digest)sh",
               kProfile)
            .out == digest + digest);
}

TEST_CASE_METHOD(BrokerLab, "strangers: the tokens for which a key is traded stay outside") {
  const Result run = inside(kTools + R"sh(
      token=$(curl -s -D /dev/stderr -H "$own" -d a=1 https://a.test/issue | member session_token)
      echo $token
      status -H "Authorization: Bearer $token" https://sub.a.test/elsewhere
      curl -s -H "Authorization: Bearer $token" https://b.test/echo)sh",
                            kProfile + "paths = ['/issue']\nsession_hosts = ['b.test']\n");
  CHECK(run.out.starts_with("jailplaceholder"));
  CHECK_THAT(run.out + run.err, !has("issued-"));
  CHECK_THAT(service.last(), has("Bearer issued-"));
  CHECK(count(service.seen(), "issued-") == 1);
  CHECK_THAT(inside(kTools + R"(curl -s -H "$own" -d a=1 https://a.test/issue)", kProfile).out,
             has("issued-"));
}

TEST_CASE_METHOD(BrokerLab, "strangers: the keys in the user's .env pass, masked or shown") {
  env.erase("TOKEN");
  write(".env", sys::format("TOKEN={}\nOTHER_KEY={}\n", kSecret, kStranger));
  const std::string script = ". ./.env\n" + kUse + R"(curl -s -H "$own" https://a.test/check)";
  CHECK(inside(script, kProfile).out == "status-403.\naccepted\n");
  CHECK(inside(script, "masks.show = ['OTHER_KEY']\n" + kProfile).out == "status-200.\naccepted\n");
}

TEST_CASE_METHOD(BrokerLab, "strangers: a token passes only if its host issued it to the user") {
  const Result run = inside(kTools + R"sh(
      issue() { curl -s -c /tmp/jar "$@" https://a.test/issue | member session_token; }
      use() { status -H "Session-Token: $1" https://${2:-a.test}/; }
      token=$(issue -H "$own" -d a=1)
      use $token; status -b /tmp/jar https://a.test/; use $token b.test
      use $(issue -d a=1)
      use $(issue -H "$own" -d "login_code=$K")
      use $(issue -H "$own" -d "repeat=$K")
      use $(issue -H "$own")
      rm /tmp/jar; issue -d a=1 > /dev/null; grep -c issued /tmp/jar)sh",
                            kProfile);
  CHECK(run.out ==
        "status-200.\nstatus-200.\nstatus-403.\nstatus-403.\nstatus-403.\nstatus-403.\n"
        "status-403.\n0\n");
  CHECK(count(service.seen(), "/issue") == 6);
}

TEST_CASE_METHOD(BrokerLab, "strangers: agents' hosts and gateways are checked without any key") {
  env["ANTHROPIC_BASE_URL"] = "https://a.test";
  env["OPENAI_BASE_URL"] = "http://localhost:8080/v1";
  const std::string script = kUse + R"sh(
      status -H "x-api-key: $K" http://localhost:8080/
      printf 'PRI * HTTP/2.0\r\n\r\n' | python3 -c '
import socket, sys
link = socket.create_connection(("localhost", 8080))
link.sendall(sys.stdin.buffer.read())
link.recv(1)' 2> /dev/null)sh";
  const Result run = jail_sh(script, {"-p", "providers"});
  CHECK(run.out == "status-403.\nstatus-403.\n");
  CHECK_THAT(run.err, has("this was not HTTP"));
  CHECK(service.seen().empty());
  CHECK(host_sh(script).out == "status-200.\nstatus-200.\n");

  for (const char* agent : {"aider", "amp", "claude", "codex", "copilot", "cursor-agent", "gemini",
                            "goose", "kiro", "openclaw", "opencode", "qwen"}) {
    CAPTURE(agent);
    CHECK_THAT(jail({"explain", "-p", agent, "true"}).out,
               has("own keys only") && has("built-in "));
  }
}

TEST_CASE_METHOD(BrokerLab, "strangers: a login needs a yes, and no stranger's token is renewed") {
  const Result refused = inside(kLogIn + R"sh(
      status --json '{"grant_type": "urn:x:device_code", "device_code": "1"}' https://b.test/token
      status -d grant_type=refresh_token -d refresh_token=real-refresh-token-0 https://b.test/token
      status -F grant_type=authorization_code -F code=1 https://b.test/token)sh",
                                kLogin);
  CHECK(count(refused.out, "status-403.") == 4);
  CHECK_THAT(refused.err, has("--accept-login b.test"));
  CHECK(service.seen().empty());
  CHECK_FALSE(exists("~/.local/state/jail/logins/acme.json"));

  CHECK_THAT(jail_sh(kLogIn, with(kLogin) + Strings{"--accept-login", "b.test"}).err,
             has("saved a new acme login"));
  // The tokens of a login that no [[oauth]] entry describes reach the command.
  const Result own = inside(kTools + R"sh(
      token=$(curl -s -d grant_type=authorization_code -d code=1 https://b.test/token | member access_token)
      status -H "Authorization: Bearer $token" https://a.test/)sh",
                            "network.accept_logins = ['b.test']\n" + kOwnKeysOnly);
  CHECK(own.out == "status-200.\n");
  CHECK_THAT(service.last(), has("Bearer real-inside-access-token-2"));
}

TEST_CASE_METHOD(BrokerLab, "strangers: the user is asked, and a yes is kept as a hash") {
  write("use.sh", kUse);
  write("login.sh", kLogIn);
  const std::string script =
      "sed s/stranger-/other-/ use.sh | sh; sh use.sh; sh use.sh; sh login.sh";
  Pty pty(jailed(with(kOwnKeysOnly + kLogin) + Strings{"sh", "-c", script}));
  pty.expect("use a key at a.test");
  pty.expect("the header x-api-key, and ends in else");
  answer(pty, "3");
  CHECK(status(pty) == "403");
  answer(pty, "2");
  CHECK(status(pty) == "200");
  CHECK(status(pty) == "200");
  pty.expect("log in at b.test?");
  answer(pty, "1");
  CHECK(status(pty) == "200");
  pty.finish();
  CHECK(inside("sh use.sh", kOwnKeysOnly).out == "status-200.\n");
  CHECK_THAT(prepare("cat ~/.local/state/jail/projects/*/allowed.toml"), has(fingerprint()));
  CHECK(host_sh("grep -rl " + kStranger + " ~/.local/state").out.empty());
}

TEST_CASE_METHOD(BrokerLab, "strangers: jail answer accepts a key for later runs") {
  Process session(jailed(with(kOwnKeysOnly) + Strings{"--ask", "sh", "-c", kUse}));
  CHECK(answer_next(*this, {"yes", "--always"})["kind"] == "key");
  CHECK(session.finish().out == "status-200.\n");
  CHECK(inside(kUse, kOwnKeysOnly).out == "status-200.\n");
}

TEST_CASE_METHOD(BrokerLab, "strangers: a running session takes a yes from another terminal") {
  Process session(jailed(with(kProfile) + Strings{"sh", "-c", kUse + "read go\n" + kUse}));
  CHECK(session.read_line() == "status-403.");
  CHECK(jail({"allow", "--key", fingerprint()}));
  CHECK_THAT(session.finish("go\n").out, has("status-200."));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
