#include <sys/socket.h>
#include <sys/un.h>

#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/gvisor.h"
#include "support/net_lab.h"
#include "support/org_policy.h"
#include "support/sessions.h"

namespace jail::test::THIS_FILE {
namespace {

using network::NetLab;

sys::Fd listen_at(const std::string& path) {
  sys::Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  sys::check(::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), "bind");
  sys::check(::listen(socket.get(), 8), "listen");
  return socket;
}

TEST_CASE("gvisor: the command has another kernel, and no more files or powers than at full") {
  Scene s;
  use_gvisor(s);
  s.prepare("git init -q; mkdir deep; echo old > kept");
  s.write("~/.ssh/id_ed25519", "home-marker\n", 0600);
  s.write("deep/private.txt", "hidden-marker\n");
  s.env["UNLISTED"] = "variable-marker";
  const sys::Fd in_project = listen_at(s.path("host.sock"));
  const std::string script = R"(
      test -e /proc/sentry-meminfo && echo second-kernel
      id; grep CapEff /proc/self/status
      env; cat ~/.ssh/id_ed25519 deep/private.txt
      mv deep/private.txt moved && cat moved && mv moved deep/private.txt
      ln deep/private.txt linked && cat linked
      python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("host.sock")' && echo reached
      unshare -U true && echo made-namespace
      touch /usr/planted && echo wrote-system
      echo new > kept; mkdir -p .git/hooks; echo planted > .git/hooks/pre-commit
      exit 7)";

  const Result run = s.jail_sh(script, {"--hide", "deep/private.txt"});
  CAPTURE(run);
  CHECK(run.code == 7);
  CHECK_THAT(run.out,
             has("second-kernel") && has("uid=61000(tester)") && has("CapEff:\t0000000000000000"));
  CHECK_THAT(run.out,
             !has("-marker") && !has("reached") && !has("made-namespace") && !has("wrote-"));
  CHECK(s.read("kept") == "new\n");
  CHECK(s.read("deep/private.txt") == "hidden-marker\n");
  CHECK(!s.exists(".git/hooks/pre-commit"));
  CHECK_THAT(s.jail({"changes"}).out, has("pre-commit"));
  CHECK_THAT(s.host_sh(script).out, has("home-marker") && has("hidden-marker") &&
                                        has("variable-marker") && has("reached") &&
                                        has("made-namespace") && !has("second-kernel"));
}

TEST_CASE("gvisor: a new remote does not become the place where a branch pushes") {
  Scene s;
  use_gvisor(s);
  s.prepare(
      R"(git init -q; git -c user.name=T -c user.email=t@example.test commit -qm x --allow-empty
      git remote add origin https://example.test/origin)");
  const std::string script =
      "git remote add x https://example.test/x; git config remote.pushDefault x";
  CHECK_THAT(s.jail_sh(script).err, has("held for review: .git/config"));
  CHECK(s.host_sh("git config remote.pushDefault").out.empty());
  CHECK(s.host_sh(script + "; git config remote.pushDefault").out == "x\n");
}

TEST_CASE("gvisor: a secret file that comes during a run is hidden, and cannot be moved") {
  Scene s;
  use_gvisor(s);
  s.prepare("git init -q");
  const Sessions sessions(s);
  sessions.start("dev", {"sleep", "600"});
  s.write("plain.txt", "plain-marker\n");
  s.write(".env", "PASSWORD=late-marker-0123456789\n");
  CHECK(eventually(
      [&] { return sessions.sh("dev", "cat .env").out.find("late-marker") == std::string::npos; }));
  const Result moved =
      sessions.sh("dev", "cat plain.txt .env; mv .env other; cat other; rm .env; cat .env");
  CHECK_THAT(moved.out, has("plain-marker") && !has("late-marker"));
}

TEST_CASE_METHOD(NetLab, "gvisor: only allowed hosts are reached, by every way out, and logged") {
  use_gvisor(*this);
  const Strings fetch = network::shell(R"(
      for host in a.test b.test; do
        for way in "" "--proxy socks5h://127.0.0.1:61080" "--noproxy $host"; do
          curl -sf --cacert cert.pem $way https://$host
        done
      done
      curl -sf --noproxy 127.0.0.1 http://127.0.0.1 && echo reached-loopback
      jail why b.test)");
  const Result run = inside(network::allowing("a.test"), fetch);
  CAPTURE(run);
  CHECK(network::count(run.out, "hello a.test\n") == 3);
  CHECK_THAT(run.out, !has("hello b.test") && !has("reached-loopback") && has("blocked"));
  CHECK_THAT(run.err, has("--allow b.test"));
  CHECK_THAT(seen(), !has("b.test"));
  CHECK_THAT(jail({"log"}).out, has("a.test:443") && has("b.test:443"));
  CHECK_THAT(outside(network::shell("curl -sf http://b.test && curl -sf http://127.0.0.1")).out,
             has("hello b.test") && has("hello 127.0.0.1"));
}

TEST_CASE_METHOD(BrokerLab, "gvisor: a brokered secret works, and cannot be found inside") {
  use_gvisor(*this);
  const Result run = inside(
      "curl -s -H \"Authorization: Bearer $TOKEN\" https://a.test/; env; "
      "cat /proc/*/environ; grep -r . /run/jail/*.pem");
  CAPTURE(run.err);
  CHECK_THAT(service.last(), has(kSecret));
  CHECK_THAT(run.out, has("TOKEN=") && !has(kSecretTail));
}

TEST_CASE("gvisor: limits hold") {
  Scene s;
  use_gvisor(s);
  const std::string forks = "for i in 1 2 3 4 5 6 7 8; do sleep 600 & done; echo all-forked";
  CHECK_THAT(s.jail_sh(forks, {"--processes", "9"}).out, has("all-forked"));
  const Result crowded = s.jail_sh(forks, {"--processes", "8"});
  CHECK_THAT(crowded.out, !has("all-forked"));
  CHECK_THAT(crowded.err, has("limit of 8 processes"));

  const Result hungry =
      s.jail({"--memory", "200M", "python3", "-c",
              "import time; print('small', flush=True); a = b'x' * 400_000_000; time.sleep(600)"});
  CHECK(hungry.out == "small\n");
  CHECK_THAT(hungry.err, has("memory limit of 200M"));

  const Result full = s.jail_sh("head -c 3M /dev/zero > /tmp/big",
                                {"-p", s.write("~/small.toml", "limits.tmp = '1M'")});
  CHECK_THAT(full.err, has("No space left"));

  const Result idle = s.jail_sh("sleep 600", {"--idle-timeout", "1s"});
  CHECK(idle.code == 124);
}

TEST_CASE("gvisor: what the level cannot enforce is refused") {
  Scene s;
  use_gvisor(s);
  for (const auto& [setting, words] :
       Cases{{"audit.programs = true", "log the programs"},
             {"filesystem.monitor = true", "run the write monitor"},
             {"extends = ['apt']", "mount a system layer"},
             {"extends = ['docker']", "run containers"},
             {"[[command.rule]]\nmatch = ['rm']\naction = 'deny'", "apply a command rule"}}) {
    const Result refused = s.jail({"-p", s.write("~/asks.toml", setting), "touch", "ran"});
    CHECK(refused.code == 125);
    CHECK_THAT(refused.err, has("--isolation gvisor cannot " + words));
  }
  CHECK(!s.exists("ran"));
}

TEST_CASE(
    "gvisor: a ceiling demands it, a project cannot leave it, and doctor says how to get it") {
  Scene s;
  const Strings kernel = {"sh", "-c", "test -e /proc/sentry-meminfo"};
  const Result missing = s.jail({"--isolation", "gvisor", "true"});
  CHECK(missing.code == 125);
  CHECK_THAT(missing.err, has("runsc") && has("Debian 13"));
  const Result doctor = s.jail({"doctor"});
  CHECK(doctor.code == 0);
  CHECK_THAT(doctor.out, has("gvisor jail") && has("Debian 13"));

  use_gvisor(s);
  CHECK_THAT(s.jail({"doctor"}).out, has("under a second kernel"));
  s.write(".jail.toml", "isolation = 'full'");
  CHECK(s.jail(kernel));

  s.write("~/.config/jail/config.toml", "");
  CHECK(!s.jail(kernel));
  const OrgPolicy org("[ceiling]\nisolation = 'gvisor'");
  CHECK(s.jail(kernel));
  for (const char* level : {"full", "landlock"})
    CHECK_THAT(s.jail({"--isolation", level, "true"}).err,
               has("beyond your organisation's policy"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
