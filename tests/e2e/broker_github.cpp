#include "support/broker_lab.h"
#include "support/catch.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// The mock's git server wants the secret as a Basic password, even to read.
struct GithubLab : Scene {
  GithubLab() {
    write("~/.gitconfig", "[user]\nname = Tester\nemail = t@a.test\n");
    prepare(
        sys::format("git init -q -b main; git commit -q --allow-empty -m first\n"
                    "git clone -q --bare . {}",
                    bare));
  }

  std::string log() const { return host({"git", "-C", bare, "log", "--format=%s", "main"}).out; }

  MockService service{*this, {"github.com", "api.github.com"}};
  std::string bare = service.folder() + "/git/acme/app.git";
};

const std::string kCloneAndPush = R"(
    git clone -q https://github.com/acme/app.git /tmp/app && cd /tmp/app && git log --format=%s
    git commit -q --allow-empty -m second && git push -q && echo pushed
)";

TEST_CASE_METHOD(GithubLab, "github: git and gh use the host's token, which stays outside") {
  const std::string source = GENERATE("GITHUB_TOKEN", "gh's login");
  CAPTURE(source);
  CHECK_THAT(jail_sh(kCloneAndPush, {"--allow", "github.com"}).err, has("could not read Username"));
  if (source == "GITHUB_TOKEN") {
    env[source] = kSecret;
  } else {
    write("~/.config/gh/config.yml", "version: \"1\"\n");
    write("~/.config/gh/hosts.yml",
          sys::format("github.com:\n  user: tester\n  oauth_token: {}\n", kSecret));
  }
  const Result run = jail_sh(kCloneAndPush + "gh api user; gh auth token" + search_for(kSecret),
                             {"-p", "github", "--env", "GITHUB_*"});
  CAPTURE(run);
  CHECK_THAT(run.out,
             has("first\npushed\n") && has("jailplaceholder") && has("searched") && !has("FOUND"));
  CHECK(run.err.empty());
  CHECK(log() == "second\nfirst\n");
  CHECK_THAT(service.last(), has("GET /user ") && has(sys::format("token {}", kSecret)));
}

TEST_CASE_METHOD(GithubLab, "github: the token cannot be used to get another") {
  env["GH_TOKEN"] = kSecret;
  const std::string script = R"(
      for path in user/keys repos/acme/app/keys repos/acme/app/actions/runners/registration-token \
          app/installations/1/access_tokens copilot_internal/v2/token; do
        curl -s -d x -H "Authorization: token $GH_TOKEN" https://api.github.com/$path
      done
      curl -s -H "Authorization: token $GH_TOKEN" https://github.com/login/device)";
  CHECK_THAT(jail_sh(script, {"-p", "github"}).err, has("it is not for POST /user/keys"));
  CHECK_THAT(service.seen(), has("/login/device") && !has(kSecret));
  host_sh(script);
  CHECK_THAT(service.seen(), has(kSecret));
}

TEST_CASE_METHOD(GithubLab, "github-read: it clones and reads, but neither pushes nor posts") {
  env["GH_TOKEN"] = kSecret;
  const Result run =
      jail_sh(kCloneAndPush + "gh api repos/acme/app; gh api repos/acme/app/issues -f title=x",
              {"-p", "github-read"});
  CHECK_THAT(run.out, has("first\n") && !has("pushed"));
  CHECK_THAT(run.err, has("no rule allows POST /acme/app.git/git-receive-pack") &&
                          has("no rule allows POST /repos/acme/app/issues"));
  CHECK(log() == "first\n");
  CHECK_THAT(service.last(), has("GET /repos/acme/app ") && has(kSecret));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
