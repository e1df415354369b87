#include "support/catch.h"
#include "support/forge_lab.h"
#include "support/pty.h"
#include "sys/hash.h"

// The members `approve` and `graphql` of [[network.rule]].
namespace jail::test::THIS_FILE {
namespace {

const std::string kAskForPosts = R"(
[[network.rule]]
host = "a.test"
[[network.rule]]
host = "a.test"
methods = ["POST"]
approve = "ask"
)";

}  // namespace

TEST_CASE_METHOD(BrokerLab, "requests: one that asks waits alone, and is sent as it was shown") {
  const std::string body = "deploy \033[2J\xe2\x80\xae\n" + std::string(3000, 'x');
  write("body", body);
  write("shown", "");
  const std::string post = "curl -s -H 'Authorization: mine' -H 'X-Action: go' -X POST -T - ";
  CHECK_THAT(
      jail_sh(post + "https://a.test/digest < body", with(kAskForPosts) + Strings{"--no-ask"}).out,
      has("POST /digest needs the user's approval"));
  CHECK(service.seen().empty());

  Pty terminal(jailed(with(kAskForPosts) + Strings{"--ask", "sh", "-c", post + R"(\
      'https://a.test/digest?to=prod' < body > answer &
      until [ -s shown ]; do sleep 0.05; done; curl -s https://a.test/other; wait
      curl -s -d second https://a.test/digest)"}));
  const std::string question = terminal.expect("Type a number");
  CHECK_THAT(question, has("POST https://a.test/digest?to=prod") && has("X-Action: go") &&
                           has(R"(| deploy \x1b[2J\xe2\x80\xae\nxxx)") &&
                           has("more bytes, NOT SHOWN") && !has("mine"));
  write("shown", "yes");
  REQUIRE(eventually([&] { return service.seen().find("GET /other") != std::string::npos; }));
  CHECK_THAT(service.seen(), has("GET /other") && !has("POST"));
  terminal.type("1\r");
  terminal.expect("| second");
  terminal.expect("Type a number");
  service.forget();
  terminal.type("2\r");
  CHECK_THAT(terminal.finish().out, has("needs the user's approval"));
  CHECK(read("answer") == sys::sha256_hex(body) + "\n");
  CHECK(service.seen().empty());
}

TEST_CASE_METHOD(BrokerLab, "requests: a client that leaves takes its question along") {
  Pty terminal(jailed(with(kAskForPosts) + Strings{"--ask", "sh", "-c", R"(
      curl -s -d first https://a.test/first &
      until [ -e shown ]; do sleep 0.05; done; kill $!; curl -s -d second https://a.test/second)"}));
  terminal.expect("| first");
  write("shown", "");
  terminal.expect("| second");
  terminal.expect("Type a number");
  terminal.type("1\r");
  CHECK(terminal.finish());
  CHECK_THAT(service.seen(), has("POST /second") && !has("/first"));
}

TEST_CASE("graphql: under github-read, gh views a pull request and cannot close it") {
  const ForgeLab s;
  s.write(s.service.folder() + "/graphql.json", R"({"data": {"repository": {"pullRequest":
      {"id": "PR_1", "number": 1, "title": "A good change", "state": "OPEN"}}}})");
  const std::string script = "gh pr view 1 -R acme/app; gh pr close 1 -R acme/app";
  const Result run = s.jail_sh(script, {"-p", "github-read"});
  CHECK_THAT(run.out, has("A good change"));
  CHECK_THAT(run.err, has("no rule allows POST /graphql: it has the mutation closePullRequest"));
  CHECK_THAT(s.service.seen(), has(kSecret) && !has("closePullRequest"));
  s.jail_sh(script, s.with(kAgentBranches));
  CHECK_THAT(s.service.seen(), has("closePullRequest"));
}

TEST_CASE("graphql: no form of request takes a mutation past a rule for queries") {
  const ForgeLab s;
  s.write(s.service.folder() + "/graphql.json", "{}");
  s.write("send", R"sh(
      url=https://api.github.com/graphql; json='Content-Type: application/json'
      try() { curl -s -o /dev/null -w '%{http_code} ' "$@"; }
      try -H "$json" -d '[{"query":"{a}"},{"query":"query B{b}","variables":{"query":1}}]' $url
      try -H "$json" -d '[{"query":"{a}"},{"query":"mutation{b}"}]' $url
      try -H "$json" -d '{"query":"query A{a} mutation B{b}","operationName":"B"}' $url
      try -H "$json" -d '{"query":"{a}","extensions":{"persistedQuery":{"sha256Hash":"0"}}}' $url
      try -H "$json" -d '{"query":"{a}"}' "$url?query=mutation"
      try -d '{"query":"{a}","variables":"&query=mutation{b}&"}' $url
      try -H "$json" -H 'Connection: content-type' -d '{"query":"{a}"}' $url
      try -H "$json; charset=utf-7" -d '{"query":"{a}"}' $url
      echo '{"query":"{a}"}' | gzip | try -H "$json" -H 'Content-Encoding: gzip' --data-binary @- $url
      printf '{"query":"{a}"%1048576s}' | try -H "$json" --data-binary @- $url)sh");
  CHECK(s.jail_sh("sh send", {"-p", "github-read"}).out ==
        "200 403 403 403 403 403 403 403 403 403 ");
  CHECK_THAT(s.service.seen(), !has("mutation"));
  CHECK_THAT(s.jail_sh("sh send", {"-p", "github"}).out, has("200 200 200") && !has("403"));
}

}  // namespace jail::test::THIS_FILE
