#include "support/catch.h"
#include "support/net_lab.h"
#include "support/org_policy.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

Result learn(const Scene& s, const std::string& script, const Strings& options = {}) {
  return s.jail(Strings{"learn", "-o", "learned.toml"} + options + Strings{"sh", "-c", script});
}

/// The values that the learned profile grants, without its comments.
std::string grants(const Scene& s) {
  Strings lines;
  for (const auto& line : sys::split(s.read("learned.toml"), '\n')) {
    const std::string code(sys::trim(line.substr(0, line.find('#'))));
    if (!code.empty() && code != "schema = 1" && !code.starts_with('[')) lines.push_back(code);
  }
  return sys::join(lines, "");
}

}  // namespace

TEST_CASE("learn: the learned profile makes the failing command pass") {
  const network::NetLab s;
  for (const char* name :
       {"~/data/a", "~/data/b", "~/data/c", "~/notes/one", "~/notes/unused", "~/out/old"})
    s.write(name, "x");
  s.write("~/tools/hello", "#!/bin/sh\necho hello\n", 0755);
  const Strings local = {"-p", s.write("~/local.toml", "network.allow_private = ['*']")};
  const std::string script = R"(failed=0
    for step in 'cat ~/data/a ~/data/b ~/data/c' 'cat ~/notes/one' 'echo made > ~/out/new' ~/tools/hello \
        'curl -sf a.test' 'curl -sf --noproxy "*" b.test' 'curl -sf localhost' \
        'mkdir -p ~/.cache/x && touch ~/.cache/x/y /tmp/z' '! cat ~/nowhere'
    do sh -c "$step" || failed=1; done; exit $failed)";
  s.mkdir("~/.cache/other");
  const Result lesson = learn(s, script, local);
  CHECK(lesson.code == 1);
  CHECK_THAT(lesson.err, has("proposed 7 grants in learned.toml"));
  CHECK_FALSE(s.exists("~/out/new"));
  CHECK(s.seen().empty());
  CHECK(grants(s) == R"(read = ["~/data","~/notes/one","~/tools/hello",]write = ["~/out",])"
                     R"(allow = ["a.test","b.test",]host_ports = [80,])");
  CHECK(s.jail_sh(script, local + Strings{"-p", "learned.toml"}));
  CHECK(s.read("~/out/new") == "made\n");
}

TEST_CASE("learn: a command that stops at its first lack is learned in rounds") {
  const Scene s;
  s.write("~/a/first", "1");
  s.write("~/b/second", "2");
  const std::string script = "cat ~/a/first && cat ~/b/second";
  const Strings again = {"-p", "learned.toml"};
  CHECK(learn(s, script).code == 1);
  CHECK(learn(s, script, again).code == 1);
  CHECK_THAT(learn(s, script, again).err, has("nothing to add"));
  CHECK(s.jail_sh(script, again).out == "12");
  s.write("learned.toml", "network.deny = ['a.test']");
  CHECK(learn(s, "touch ran", again).code == 125);
  CHECK_FALSE(s.exists("ran"));
  CHECK_THAT(s.jail({"learn", "sh", "-c", "echo first; cat ~/a/first"}).out,
             has("first\n# What sh") && has("~/a/first"));
}

TEST_CASE("learn: a credential store is flagged, and never proposed by any way") {
  const Scene s;
  for (const char* name :
       {"~/.ssh/id_ed25519", "~/.aws/credentials", "~/.config/gh/hosts.yml", "~/.netrc", ".env",
        "~/work/a", "~/work/b", "~/work/c", "~/work/deploy.key", "~/diary/a", "~/.local/bin/x"})
    s.write(name, "secret");
  s.link("~/innocent", s.path("~/.ssh/id_ed25519"));
  const std::string script =
      R"(cat ~/.ssh/id_ed25519 ~/.aws/credentials ~/.config/gh/hosts.yml ~/.netrc .env
    cat ~/innocent ~/work/a ~/work/b ~/work/c; ls ~/.config ~/work; echo x > ~/.local/bin/ls
    ln -s ~/diary/a planted; cat planted)";
  const Result lesson = learn(s, script);
  CHECK(grants(s) == R"(read = ["~/work/a","~/work/b","~/work/c",])");
  CHECK_THAT(lesson.out, !has("secret"));
  for (const char* name : {"~/.ssh/id_ed25519", "~/.aws/credentials", "~/.config/gh/hosts.yml",
                           "~/.netrc", "app/.env", "~/innocent"}) {
    CHECK_THAT(lesson.err.substr(lesson.err.find("tried to reach")), has(name));
    CHECK_THAT(s.read("learned.toml"), has(name));
  }
}

TEST_CASE("learn: writing what the host runs is not proposed, though a link leads there") {
  Scene s;
  s.link("~/.vim", s.mkdir("~/dotfiles/vim"));
  s.env["PATH"] += ":" + s.link("~/bin", s.mkdir("~/dotfiles/bin"));
  s.mkdir("~/out");
  learn(s, "for file in .vim/vimrc bin/ls out/new; do touch ~/$file; done");
  CHECK(grants(s) == R"(write = ["~/out",])");
}

TEST_CASE("learn: the command can put nothing else into the profile, nor redirect it") {
  const Scene s;
  const std::string precious = s.write("~/precious", "precious");
  s.write("~/odd/a\"]\nwrite = [\"~\033", "");
  s.write("~/odd/b\"", "");
  CHECK(learn(
      s,
      R"sh(cat "$HOME/odd/$(printf 'a"]\nwrite = ["~\033')" ~/odd/b\"; ln -s ~/precious learned.toml)sh"));
  CHECK(s.read(precious) == "precious");
  CHECK(grants(s) == R"(read = ["~/odd/b\"",])");
  CHECK_THAT(s.read("learned.toml"), !has("\033"));
  CHECK(s.jail({"profiles", "check", "learned.toml"}));
  CHECK(s.jail({"learn", "-o", "missing/p.toml", "touch", "ran"}).code == 125);
  CHECK(s.jail({"learn"}).code == 125);
  CHECK_FALSE(s.exists("ran"));
}

TEST_CASE("learn: it proposes nothing beyond the org's ceiling") {
  const Scene s;
  const OrgPolicy org("[ceiling]\nnetwork.allow = ['a.test']");
  learn(s, "curl -s a.test; curl -s b.test");
  CHECK(grants(s) == R"(allow = ["a.test",])");
  CHECK_THAT(s.read("learned.toml"), has("b.test: beyond your organisation's policy"));
}

TEST_CASE("learn: it and the advice at exit name the one port that a ceiling admits") {
  const Scene s;
  const OrgPolicy org("[ceiling]\nnetwork.allow = ['a.test:443']");
  CHECK_THAT(s.jail_sh("curl -s https://a.test").err, has("jail --allow a.test:443"));
  learn(s, "curl -s https://a.test");
  CHECK(grants(s) == R"(allow = ["a.test:443",])");
}

}  // namespace jail::test::THIS_FILE
