#include "support/catch.h"
#include "support/forge_lab.h"
#include "support/org_policy.h"
#include "support/pty.h"
#include "support/ssh_server.h"

// [[git.push]], with real git on both sides.
namespace jail::test::THIS_FILE {
namespace {

const std::string kRules = kAgentBranches;
const std::string kNotForward = "(jail: not shown to be a fast-forward";
const std::string kCommit = "commit() { git commit -q --allow-empty -m $1; }\n";

}  // namespace

TEST_CASE("pushes: a rule limits repositories, refs, force and deletion") {
  const ForgeLab s(GENERATE("sha1", "sha256"));
  const Result run = s.jail_sh(kCommit + R"(
      git switch -q agent/x; commit forward; git push -q origin agent/x HEAD:refs/heads/agent/a/b
      git push origin HEAD:refs/heads/agent/with HEAD:refs/heads/agent +HEAD:main
      git push origin +main:agent/x
      git push origin :agent/a/b
      git push https://github.com/other/app.git HEAD:agent/x
      git fetch -q origin && echo fetched)",
                               s.with(kRules));
  CHECK(run.out == "fetched\n");
  const std::string refused = " (jail: no rule allows a push to this ref of ";
  CHECK_THAT(run.err, has("[remote rejected] HEAD -> main" + refused + "acme/app; see ") &&
                          has("HEAD -> agent" + refused) && has("rules.toml:1") &&
                          has("agent/with (jail: another ref of this push is refused)") &&
                          has("main -> agent/x " + kNotForward) &&
                          has("agent/a/b (jail: no rule allows deleting this ref") &&
                          has("agent/x" + refused + "other/app"));
  CHECK(s.tip("agent/x") == "forward");
  CHECK(s.tip("agent/a/b") == "forward");
  CHECK(s.tip("agent/with").empty());
  CHECK(s.tip("main") == "4");

  CHECK(s.jail_sh("git push origin +main:agent/x :agent/a/b",
                  s.with(kRules + "force = true\ndelete = true")));
  CHECK(s.tip("agent/x") == "4");
  CHECK(s.tip("agent/a/b").empty());
  CHECK(s.jail_sh("git push origin +agent/x:main", s.with("")));
  CHECK(s.tip("main") == "forward");
}

TEST_CASE("pushes: the server's commits show a fast-forward that the pack does not") {
  const auto [format, filters] = GENERATE(std::pair("sha1", "true"), std::pair("sha256", "false"));
  const ForgeLab s(format);
  s.prepare(sys::format("git -C {} config uploadpack.allowFilter {}", s.bare, filters));
  s.prepare(sys::format("git -C {} branch agent/y agent/x", s.bare));
  // The first pack is empty, and the second has only a child of main.
  const Result run = s.jail_sh(kCommit + R"(set -e; git push -q origin main:agent/x
      commit child; git push -q origin main:agent/y)",
                               s.with(kRules));
  CHECK(run);
  CHECK(s.tip("agent/x") == "4");
  CHECK(s.tip("agent/y") == "child");
  CHECK_THAT(s.service.seen(), has("POST /acme/app.git/git-upload-pack"));
}

TEST_CASE("pushes: a large pack with commits as deltas, and a shallow clone, need no more") {
  const ForgeLab s;
  s.prepare(R"sh(git switch -q agent/x
      for n in $(seq 12); do git commit -q --allow-empty -m "$(seq 400) $n"; done
      head -c 9000000 /dev/urandom > large; git add large; git commit -qm large; git gc -q)sh");
  REQUIRE(s.host_sh("git verify-pack -v .git/objects/pack/*.idx | grep -E 'commit( +[0-9]+){4} '"));
  const Result run = s.jail_sh(
      "git push origin +HEAD:main; git push -q origin agent/x; git clone -q --depth 1 -b agent/x "
      "file://$PWD /tmp/c; cd /tmp/c; git commit -q --allow-empty -m shallow; git push -q "
      "https://github.com/acme/app.git agent/x",
      s.with(kRules));
  CHECK_THAT(run.err, has("HEAD -> main (jail: no rule allows"));
  CHECK(s.tip("agent/x") == "shallow");
  CHECK_THAT(s.service.seen(), has("chunked") && !has("git-upload-pack"));
}

TEST_CASE("pushes: what the command's repository claims does not make a fast-forward") {
  const ForgeLab s;
  s.prepare(sys::format("git -C {} config receive.advertisePushOptions true", s.bare));
  s.prepare(sys::format("git -C {} tag v1 agent/x", s.bare));
  const std::string script = kCommit + R"(
      git clone -q . /tmp/c.$$; cd /tmp/c.$$; url=https://github.com/acme/app.git
      old=$(git rev-parse origin/agent/x); git checkout -q $old~; commit other
      git commit -q --allow-empty -m rewritten -m "parent $old"
      git replace --graft HEAD HEAD~ $old; git merge-base --is-ancestor $old HEAD && echo replaced
      git push $url +HEAD:agent/x; git replace -d $(git replace) >/dev/null
      git rev-parse HEAD HEAD~ $old | xargs > .git/info/grafts
      git push $url HEAD:agent/x; rm .git/info/grafts
      git tag v1 origin/main; git push -f $url v1
      git push -o merge_request.auto_merge $url origin/main:refs/heads/agent/merge
      git push -o ci.skip $url origin/main:refs/heads/agent/skip)";
  const std::string rules = "[[git.push]]\nhost = 'github.com'\noptions = ['ci.*']\n";
  const Result run = s.jail_sh(script, s.with(rules));
  CHECK(run.out == "replaced\n");
  CHECK_THAT(run.err, has("HEAD -> agent/x " + kNotForward) && has("v1 -> v1 " + kNotForward) &&
                          has("agent/merge (jail: no rule allows these push options"));
  CHECK(s.tip("agent/x") + s.tip("v1") + s.tip("agent/merge") + s.tip("agent/skip") == "224");
  s.jail_sh(script, s.with(""));
  CHECK(s.tip("agent/x") + s.tip("v1") + s.tip("agent/merge") == "rewritten44");
}

TEST_CASE("pushes: no other request to the forge can change a ref") {
  const ForgeLab s;
  s.write(s.service.folder() + "/graphql.json", "{}");
  s.write("send", R"sh(
      printf '0000PACK' > /tmp/pack.$$; gzip < /tmp/pack.$$ > /tmp/gz.$$
      api=https://api.github.com/repos/acme/app; git=https://github.com/acme/app.git
      push='Content-Type: application/x-git-receive-pack-request'
      json='Content-Type: application/json'
      line="$(git rev-parse main main~ | xargs) refs/heads/main"
      command=$(printf '%04x%s' $((${#line} + 4)) "$line")
      try() { curl -s -o /dev/null -w '%{http_code} ' -H "X-Try: $mark" "$@"; }
      mark=harmful
      try -d '{}' $api/git/refs; try -X DELETE $api/git/refs/heads/main
      try -X PUT -d '{}' $api/contents/x; try -X PUT $api/pulls/1/merge
      try -X PUT $api/pulls/1%2Fmerge; try --path-as-is -d '{}' $api/issues/../merges
      try -H 'X-HTTP-Method-Override: DELETE' $api/git/refs/heads/main
      try -H 'Content-Type: application/x-git-upload-pack-request' -d '{}' $api/git/git-upload-pack
      try -H "$json" -d '{"query":"mutation{addComment:updateRef(input:{}){x}}"}' https://api.github.com/graphql
      try -H "$json" -d '{"query":"mutation{...F} fragment F on Mutation{deleteRef}"}' https://api.github.com/graphql
      try 'https://api.github.com/graphql?query=mutation'
      try -X PUT -d x $git/refs/heads/main
      for url in $git/git-receive-pack $git/git%2dreceive-pack $git/git-receive-pack/ \
          "$git/git-receive-pack?x" https://www.github.com/acme/app.git/git-receive-pack \
          http://github.com/acme/app.git/git-receive-pack; do
        try -H "$push" -d "${command}0000" $url
      done
      for body in "0000$command" "000dpush-cert${command}0000" "$command" zzzz; do
        try -H "$push" -d "$body" $git/git-receive-pack
      done
      try -H "$push" -H 'Content-Encoding: gzip' --data-binary @/tmp/gz.$$ $git/git-receive-pack
      mark=harmless; echo
      try $api; try -d '{}' $api/issues/1/comments
      try -H "$json" -d '{"query":"mutation{a:createPullRequest(input:{}){x}}"}' https://api.github.com/graphql
      try -H "$json" -d '{"query":"{viewer{login}}"}' https://api.github.com/graphql)sh");
  const Strings www = {"--allow", "www.github.com"};
  std::string refused;
  for (int i = 0; i < 23; ++i) refused += "403 ";
  CHECK(s.jail_sh("sh send", s.with(kRules) + www).out == refused + "\n200 200 200 200 ");
  CHECK_THAT(s.service.seen(), !has("harmful"));
  CHECK_THAT(s.jail_sh("sh send", s.with("") + www).out, !has("403"));
}

TEST_CASE("pushes: ssh to the forge is refused, and its ssh remotes go over HTTPS") {
  ForgeLab s;
  const SshAgent agent(s);
  const SshServer server(s, "ssh.test");
  const SshServer forge(s, "ssh.github.com", 2222);
  server.make_known();
  forge.make_known();
  const std::string hosts = "ssh.hosts = ['ssh.test', 'ssh.github.com:2222']\n";
  const std::string script = sys::format(R"(
      git push -q ssh.test:{0} +agent/x:refs/heads/one
      git push -q ssh://ssh.github.com:2222{0} +agent/x:refs/heads/two)",
                                         s.bare);
  const Result run = s.jail_sh(script + "\ngit push -q git@github.com:acme/app.git main:agent/x",
                               s.with(hosts + kRules + "[[git.push]]\nhost = 'ssh.test:8443'"));
  CHECK_THAT(run.err, has("this was not HTTP") && has("has rules for pushes, which need HTTPS"));
  CHECK(server.logins() + forge.logins() == 0);
  CHECK(s.tip("one") + s.tip("two") + s.tip("agent/x") == "4");
  CHECK(s.jail_sh(script, s.with(hosts)));
  CHECK(s.tip("one") + s.tip("two") == "22");
}

TEST_CASE("pushes: the org's, the user's and the project's rules must all match") {
  const ForgeLab s;
  const auto rule = [](const std::string& names) {
    return sys::format("[[git.push]]\nhost = 'github.com'\nrefs = ['refs/heads/[{}]']\n", names);
  };
  const OrgPolicy org("profiles = ['./pushes.toml']\n");
  OrgPolicy::write("pushes.toml", rule("abc"));
  s.write(".jail.toml", rule("acd"));
  const std::string wider =
      "[[git.forge]]\nhosts = ['github.com']\nwrites = [{host = 'api.github.com', paths = "
      "['/**']}]";
  const Result run = s.jail_sh(R"(for name in a b c d; do git push -q origin main:$name; done
      curl -s -d x https://api.github.com/repos/acme/app/merges)",
                               s.with(rule("abd") + wider));
  CHECK(s.tip("a") + "," + s.tip("b") + s.tip("c") + s.tip("d") == "4,");
  CHECK_THAT(run.err, has(".jail.toml:1") && has("rules.toml:1") && has("pushes.toml:1"));
  CHECK_THAT(run.out,
             has("could change a ref, past the rules for pushes in /etc/jail/pushes.toml"));
  CHECK_THAT(s.jail({"explain", "true"}).out, has("github.com: refs/heads/[abc]"));
}

TEST_CASE("pushes: a rule under the ceiling is in force in every run") {
  const ForgeLab s;
  const OrgPolicy org(R"([ceiling]
      network = { allow = true, allow_private = true }
      credential = true
      git.push = [{ host = 'github.com', refs = ['refs/heads/a'] }])");
  const Result run = s.jail_sh("git push -q origin main:a; git push -q origin main:b", s.with(""));
  CAPTURE(run);
  CHECK(s.tip("a") + "," + s.tip("b") == "4,");
}

TEST_CASE("pushes: the session's rules bind a service that has a jail of its own") {
  const ForgeLab s;
  const std::string service = R"([[service]]
name = "pusher"
profile = "github"
project = "write"
restart = "no"
command = ["sh", "-c", "git push origin +agent/x:main 2> said; mv said done"]
)";
  const std::string wait = "until [ -e done ]; do sleep 0.05; done; cat done; rm done";
  CHECK_THAT(s.jail_sh(wait, {"-p", s.write("~/p.toml", service + kRules)}).out,
             has("main (jail: no rule allows"));
  CHECK(s.tip("main") == "4");
  s.jail_sh(wait, {"-p", s.write("~/p.toml", service)});
  CHECK(s.tip("main") == "2");
}

TEST_CASE("pushes: a rule that asks shows each update, and nothing is sent before the answer") {
  const ForgeLab s;
  const Strings options = s.with(kRules + "force = true\napprove = 'ask'");
  const std::string script = "git push origin main:agent/x; git push origin +main~:agent/x";
  CHECK_THAT(s.jail_sh(script, options + Strings{"--no-ask"}).err,
             has("(jail: it needs the user's approval"));

  Pty terminal(s.jailed(options + Strings{"--ask", "sh", "-c", script}));
  CHECK_THAT(terminal.expect("Type a number"), has("push to github.com/acme/app?") &&
                                                   has("fast-forward ") &&
                                                   has("refs/heads/agent/x"));
  CHECK(s.tip("agent/x") == "2");
  terminal.type("1\r");
  terminal.expect("FORCE ");
  terminal.expect("Type a number");
  terminal.type("2\r");
  CHECK_THAT(terminal.finish().out, has("it needs the user's approval"));
  CHECK(s.tip("agent/x") == "4");
}

TEST_CASE("pushes: a rule that could not mean what it says is an error") {
  const Scene s;
  for (const auto& [table, said] : Cases{{"host = 'a.test'\nrefs = ['main']", "refs/heads/main"},
                                         {"host = 'a.test'\nrefs = []", "refs is empty"},
                                         {"host = 'a.test'\nrefs = ['refs/a**']", "own"},
                                         {"host = '*.a.test'", "is for one server"}}) {
    CHECK_THAT(s.jail({"-p", s.write("~/p.toml", "[[git.push]]\n" + table), "true"}).err,
               has(said));
  }
}

}  // namespace jail::test::THIS_FILE
