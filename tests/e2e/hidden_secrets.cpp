#include <algorithm>

#include "support/catch.h"
#include "support/pty.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kKey = "-----BEGIN PRIVATE KEY-----\nmarker\n";

}  // namespace

TEST_CASE("untracked .env files and private keys are hidden, and named with the way to show them") {
  const RepoScene s;
  const Strings secrets = {".env", ".env.local", "api/.env", "certs/tls.key", "id_ed25519"};
  const Strings others = {".env.example", ".env.sample", ".env.template", ".env.tracked"};
  for (const auto& name : secrets + others) s.write(name, kKey);
  s.write("certs/public.pem", "-----BEGIN CERTIFICATE-----\nmarker\n");
  s.prepare("git add .env.tracked; git commit -qm tracked");

  for (const auto& name : secrets) {
    CAPTURE(name);
    CHECK(s.host({"grep", "marker", name}));
    const Result hidden = s.jail({"cat", name});
    CHECK(hidden.out.empty());
    CHECK_THAT(hidden.err,
               has("hidden from the command") && has("5 secret files") && has("--unhide"));
    CHECK(std::ranges::count(s.jail({"true"}).err, '\n') == 1);
  }
  CHECK(s.jail(Strings{"cat", "certs/public.pem"} + others));
  CHECK(s.jail({"-q", "true"}).err.empty());

  const std::string notice = s.jail({"true"}).err;
  const size_t from = notice.find(" --unhide");
  const std::string options = notice.substr(from, notice.find(" …", from) - from);
  const Result shown = s.host_sh(kJail + options + " cat .env");
  CHECK(shown.out == kKey);
  CHECK_THAT(shown.err, has("4 secret files"));
}

TEST_CASE("a hidden file cannot be uncovered, changed or committed") {
  const RepoScene s;
  s.write("api/.env", "marker\n");
  s.write("~/vault", "marker\n");
  s.write("config/real", "marker\n");
  s.link(".env", s.path("~/vault"));
  s.link(".env.local", "config/real");
  const Result run = s.jail_sh(R"(ln api/.env a; mv api/.env b; mv api moved; echo x > api/.env
      rm -f api/.env; cat a b moved/.env api/.env .env .env.local config/real
      git add -A && git commit -qm all; git stash -qu; git grep marker HEAD stash^3
      git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:file),api/.env)");
  CHECK_THAT(run.out, !has("marker"));
  CHECK(s.read("api/.env") == "marker\n");
  CHECK_THAT(s.prepare("git ls-tree -r --name-only HEAD"), !has("api/.env"));
  CHECK(s.jail({"cat", "api/.env"}).out.empty());
}

TEST_CASE("a hidden file is hidden again after the host's editor has saved it by rename") {
  const RepoScene s;
  const std::string name = GENERATE(".env", "api/.env");
  s.write(name, "old-marker\n");
  PausedJail run(
      s, "true",
      "for _ in $(seq 600); do test -r " + name + " || break; sleep 0.1; done; cat " + name);
  for (int save = 0; save < 3; ++save) s.prepare("echo new-marker > ~/saved; mv ~/saved " + name);
  s.prepare("mv " + name + " ~/backup; cp ~/backup " + name);
  CHECK(run.go_on().out.empty());
  CHECK(s.read(name) == "new-marker\n");
}

TEST_CASE("on a terminal, an agent's first run in a project asks, and the answer is kept") {
  RepoScene s;
  s.write(".env", "marker\n");
  s.write("~/bin/acme", "#!/bin/sh\ncat .env; echo ended\n", 0755);
  s.write("~/.config/jail/profiles/acme.toml", "command.names = ['acme']\n");
  s.env["PATH"] += ":" + s.path("~/bin");
  const bool show = GENERATE(true, false);
  const Strings agent = {"-p", "acme", "acme"};
  Pty first(s.jailed(agent));
  first.expect("Let acme read it");
  first.type(show ? "y\n" : "n\n");
  CHECK((first.expect("ended").find("marker") != std::string::npos) == show);
  first.finish();

  const std::string second = Pty(s.jailed(agent)).finish().out;
  CHECK_THAT(second, !has("Let acme") && has("ended"));
  CHECK((second.find("marker") != std::string::npos) == show);
  CHECK(s.jail({"cat", ".env"}).out.empty());
}

TEST_CASE("a tracked file that is hidden on request is never committed as empty") {
  const RepoScene s;
  s.prepare("mkdir vault; echo marker | tee prod.yml > vault/a; git add -A; git commit -qm secret");
  const Result run = s.jail_sh(R"(cat prod.yml vault/a; set -e; echo two > file; git stash -q
      git stash pop -q; git add -A; git commit -qam work; git status --porcelain)",
                               {"--hide", "prod.yml", "--hide", "vault/"});
  CHECK(run);
  CHECK(run.out.empty());
  CHECK(s.prepare("git show HEAD:prod.yml HEAD:vault/a HEAD:file") == "marker\nmarker\ntwo\n");
  CHECK(s.prepare("git ls-files -v") == "H file\nH prod.yml\nH vault/a\n");
  Command below = s.jailed({"--hide", "prod.yml", "git", "add", "-A"});
  below.directory = s.path("vault");
  CHECK(test::run(below));
  // The stated limit.
  CHECK(s.jail_sh("git show HEAD:prod.yml", {"--hide", "prod.yml"}).out == "marker\n");
}

}  // namespace jail::test::THIS_FILE
