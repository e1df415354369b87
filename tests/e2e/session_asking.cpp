#include "support/agent_screen.h"
#include "support/catch.h"
#include "support/net_lab.h"
#include "support/org_policy.h"
#include "support/pty.h"
#include "support/sessions.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using network::NetLab;

constexpr const char* kRules = "allow_private = ['*.test']";
constexpr const char* kFetch = "f() { curl -sf -o /dev/null \"$@\"; echo \"status-$?.\"; }; ";
constexpr const char* kArmed = "then Enter: ";

void answer(Pty& pty, const std::string& choice) {
  pty.expect(kArmed);
  pty.type(choice + "\r");
}

std::string status(Pty& pty) {
  pty.expect("status-");
  return pty.expect(".");
}

Strings profile(const Scene& s, const std::string& text) {
  return {"-p", s.write("~/asking.toml", text)};
}

}  // namespace

TEST_CASE("an unlisted host is allowed once, for the session, for the project, or not") {
  const NetLab s;
  Pty pty(s.confined(
      kRules,
      network::shell(kFetch + std::string("f a.test; f --noproxy '*' a.test; f a.test; f b.test; f "
                                          "b.test; f aa.test; f http://127.0.0.2/ --noproxy ''"))));
  pty.expect("connect to a.test:80?");
  answer(pty, "1");
  CHECK(status(pty) == "0");
  answer(pty, "2");
  CHECK(status(pty) == "0");
  CHECK(status(pty) == "0");
  answer(pty, "4");
  CHECK(status(pty) == "22");
  CHECK(status(pty) == "22");
  answer(pty, "3");
  CHECK(status(pty) == "0");
  CHECK(status(pty) == "22");
  pty.finish();
  CHECK(s.inside(kRules, {"curl", "-sf", "aa.test"}));
  CHECK_FALSE(s.inside(kRules, {"curl", "-sf", "a.test"}));
  CHECK(s.jail({"allow", "--revoke", "aa.test"}));
  CHECK_FALSE(s.inside(kRules, {"curl", "-sf", "aa.test"}));
}

TEST_CASE("keys typed ahead, output and the terminal's replies do not answer; repeats are merged") {
  const NetLab s;
  s.write("asked", "");
  Pty pty(s.confined(
      kRules,
      network::shell(kFetch +
                     std::string("read x; f a.test & f a.test & while ! test -s asked; do sleep "
                                 "0.05; done; printf 'forged 2\\r\\n'; touch printed; wait"))));
  pty.type("\r2\r");
  pty.expect("connect to a.test");
  s.write("asked", "yes");
  // Under gVisor it is in the run's draft.
  REQUIRE(eventually([&] { return !s.host_sh("find ~ -name printed").out.empty(); }));
  CHECK_THAT(pty.expect(kArmed), !has("forged"));
  pty.type("\033]l\r2\r\033\\\033[2n\033P2\r\033\\ab2\r");
  pty.type("4\r");
  pty.expect("\033[?1049l");
  const std::string rest = pty.finish().out;
  CHECK(network::count(rest, "status-22") == 2);
  CHECK_THAT(rest, has("forged") && !has("connect to"));
  CHECK_THAT(s.seen(), !has("a.test"));
}

TEST_CASE("keys that come as a question appears do not answer it") {
  const NetLab s;
  // They count once the keyboard has rested, so a try in which this test is held up tells nothing.
  bool ignored = false;
  for (int tries = 0; tries < 10 && !ignored; ++tries) {
    Pty pty(s.confined(kRules, network::shell(kFetch + std::string("f a.test; read x"))));
    pty.expect("connect to a.test");
    pty.type("2\r");
    answer(pty, "4");
    ignored = status(pty) == "22";
  }
  CHECK(ignored);
}

TEST_CASE("a question leaves the main screen, and the alternate one, as it was") {
  const Scene s;
  s.write("draw",
          sys::format(
              R"(printf '{}\033[5;9Hframe\033[9;3H'; read x; curl -sf a.test; printf next; read x)",
              GENERATE("", "\\033[?1049h")));
  s.write("start", sys::format("exec {} sh draw", kJail));
  const TmuxScreen screen(s);
  screen.enter("sh start");
  screen.await("frame");
  std::string expected = screen.text();
  screen.press("Enter");
  screen.await("then Enter:");
  CHECK_THAT(screen.text(), !has("frame"));
  screen.press("C-c");
  screen.await("next");
  size_t tenth_row = 0;
  for (int row = 1; row < 10; ++row) tenth_row = expected.find('\n', tenth_row) + 1;
  CHECK(screen.text() == expected.insert(tenth_row, "next"));
}

TEST_CASE("there is no question with --no-ask, under CI, or for a denied host") {
  NetLab s;
  const auto refused = [&](const Strings& options) {
    return Pty(s.jailed(options + Strings{"curl", "-sf", "a.test"})).finish().out;
  };
  CHECK_THAT(refused({"--no-ask"}), has("blocked") && !has("connect to"));
  CHECK_THAT(refused({"--deny", "a.test"}), has("blocked") && !has("connect to"));
  s.env["CI"] = "true";
  CHECK_THAT(refused({}), has("blocked") && !has("connect to"));
}

TEST_CASE("a question raised while detached waits for a viewer, or times out as no") {
  const NetLab s;
  const Sessions sessions(s);
  const Strings fetch = network::shell(kFetch + std::string("f a.test; read x"));
  sessions.start(
      "late",
      profile(s, "network = { ask = true, ask_timeout = '200ms', allow_private = ['a.test'] }") +
          fetch);
  sessions.await("late", "status-22");

  sessions.start("job",
                 profile(s, "network.allow_private = ['a.test']") + Strings{"--ask"} + fetch);
  CHECK(eventually([&] { return sessions.entry("job")["questions"] == 1; }));
  CHECK_THAT(s.jail({"sessions"}).out, has("asking"));
  s.jail({"send", "job", "2"});
  Pty viewer(s.jailed({"attach", "job"}));
  answer(viewer, "1");
  CHECK(status(viewer) == "0");
}

TEST_CASE("a host that found too many questions waiting is asked about the next time") {
  const NetLab s;
  const Sessions sessions(s);
  sessions.start("job", profile(s, "network = { ask = true, ask_timeout = '1h' }") +
                            network::shell("for n in 1 2 3 4 5 6 7 8; do curl -s h$n.test & done; "
                                           "sleep infinity"));
  const auto await_questions = [&](int count) {
    return eventually([&] { return sessions.entry("job")["questions"] == count; });
  };
  REQUIRE(await_questions(8));
  CHECK(sessions.sh("job", "curl -sf a.test").code == 22);
  Pty viewer(s.jailed({"attach", "job"}));
  answer(viewer, "4");
  REQUIRE(await_questions(7));
  const Process again(s.jailed({"enter", "job", "--", "curl", "-sf", "a.test"}));
  CHECK(await_questions(8));
}

TEST_CASE("allow adds a host to a running session, and --save remembers it outside the project") {
  const NetLab s;
  const Sessions sessions(s);
  sessions.start("dev", profile(s, "network = { deny = ['b.test'], allow_private = ['*.test'] }") +
                            Strings{"sleep", "infinity"});
  CHECK_FALSE(sessions.sh("dev", "curl -sf a.test"));
  CHECK_THAT(s.jail({"allow", "-C", s.mkdir("~/other"), "a.test"}).err, has("--save"));
  CHECK_THAT(sessions.sh("dev", "/run/jail/bin/jail allow a.test").err, has("from inside"));
  CHECK(s.jail({"allow", "a.test"}));
  CHECK(sessions.sh("dev", "curl -sf a.test && curl -sf --noproxy '*' a.test"));
  CHECK_THAT(s.jail({"allow", "--session", "dev", "b.test"}).err, has("stays blocked"));
  CHECK(s.jail({"allow", "a b"}).code == 125);
  const std::string before = s.prepare("find .");
  CHECK(s.jail({"allow", "--save", "aa.test"}));
  CHECK(sessions.sh("dev", "curl -sf aa.test"));
  CHECK(s.inside(kRules, {"curl", "-sf", "aa.test"}));
  CHECK_FALSE(s.inside(kRules, {"curl", "-sf", "a.test"}));
  CHECK(s.prepare("find .") == before);
  CHECK_THAT(s.jail({"log", "dev", "--json"}).out,
             has(R"("event":"grant","kind":"host","subject":"a.test")"));
}

TEST_CASE("a path that is granted during a run is not reported as the command's lost work") {
  Scene s;
  s.project = s.mkdir("~/app");
  const Sessions sessions(s);
  s.write("~/notes/a", "noted");
  sessions.start("dev", {"sleep", "infinity"});
  REQUIRE(s.jail({"allow", "~/notes"}));
  REQUIRE(sessions.sh("dev", "mkdir ~/lost"));
  CHECK_THAT(s.jail({"stop", "dev"}).err, has("~/lost") && !has("~/notes"));
}

TEST_CASE("allow adds a path to a running session, unless that would show what is hidden") {
  const Scene s;
  const Sessions sessions(s);
  s.write("~/notes/a", "noted");
  s.write("~/one \"file\"", "single");
  s.write("~/mixed/private", "x");
  s.mkdir("~/out");
  sessions.start("dev", {"--hide", "~/mixed/private", "sleep", "infinity"});
  CHECK_FALSE(sessions.sh("dev", "cat ~/notes/a"));
  CHECK(s.jail({"allow", "~/notes"}));
  CHECK(s.jail({"allow", "--save", "~/one \"file\""}));
  CHECK(s.jail({"allow", "--write", "~/out"}));
  CHECK(sessions.sh("dev", "cat ~/notes/a ~/one*; echo made > ~/out/b").out == "notedsingle");
  CHECK(s.read("~/out/b") == "made\n");
  CHECK_FALSE(sessions.sh("dev", "touch ~/notes/b"));
  CHECK_THAT(s.jail({"allow", "~/mixed"}).err, has("hidden") && has("--read"));
  CHECK_THAT(s.jail({"allow", "~/mixed/private"}).err, has("hidden"));
  CHECK_THAT(s.jail({"allow", "~/.local/state/jail/sessions"}).err, has("hidden"));
  CHECK_THAT(s.jail({"allow", "--save", "~/missing"}).err, has("create it"));
  CHECK_THAT(s.jail({"allow", s.mkdir(s.root + "/elsewhere")}).err, has("start it again"));
  CHECK(s.jail_sh("cat ~/one* ~/notes/a").out == "single");
}

TEST_CASE("a live write grant opens neither jail's settings nor a project that is to be spared") {
  const Scene s;
  const Sessions sessions(s);
  s.mkdir("~/.config");
  s.mkdir("sub");
  sessions.start("dev", {GENERATE("--read-only", "--draft"), "sleep", "infinity"});
  CHECK_THAT(s.jail({"allow", "--write", "~/.config"}).err, has("protected"));
  for (const char* path : {".", "./sub", "~/src"})
    CHECK_THAT(s.jail({"allow", "--write", path}).err, has("does not write to the project"));
}

TEST_CASE("a host command gets no variable that points into the project") {
  Scene s;
  s.env["PATH"] = s.mkdir("bin") + ":" + s.env["PATH"];
  s.env.insert({{"PYTHONPATH", s.project}, {"HARMLESS", "kept"}});
  const Result result = s.jail(
      profile(s, "host_command = [{ name = 'env', command = ['env'], approve = 'always' }]") +
      Strings{"--", "/run/jail/bin/jail", "host-run", "env"});
  CHECK_THAT(result.out, has("HARMLESS=kept") && has("PATH=") && !has(s.project));
}

TEST_CASE("no question, live grant, saved grant, service or host command passes a ceiling") {
  const Scene s;
  const Sessions sessions(s);
  s.mkdir("~/notes");
  REQUIRE(s.jail({"allow", "--save", "saved.test"}));
  const OrgPolicy org("[ceiling]\nnetwork.allow = ['a.test']");
  const auto is_refused = [&](const Strings& words) {
    const Result result = s.jail(words);
    return result.code == 125 && result.err.find("policy.toml") != std::string::npos;
  };
  CHECK(is_refused({"true"}));
  REQUIRE(s.jail({"allow", "--revoke", "saved.test"}));
  sessions.start("dev", {"sleep", "infinity"});
  CHECK(s.jail({"allow", "a.test"}));
  CHECK(is_refused({"allow", "b.test"}));
  CHECK(is_refused({"allow", "--save", "b.test"}));
  CHECK(is_refused({"allow", "~/notes"}));
  CHECK(is_refused({"publish", "dev", "18304"}));
  for (const std::string key : {"service", "host_command"})
    CHECK(
        is_refused(profile(s, key + " = [{ name = 'x', command = ['true'] }]") + Strings{"true"}));

  Pty pty(s.jailed(network::shell(kFetch + std::string("f b.test; f a.test"))));
  CHECK_THAT(pty.expect("status-22"), !has("connect to"));
  pty.expect("connect to a.test");
}

TEST_CASE("a malformed request runs no host command, and long output arrives whole") {
  const Scene s;
  const Strings options = profile(s, R"(host_command = [
      { name = "count", command = ["sh", "-c", "echo >> ~/runs; seq 200000"], approve = "always" }])");
  const Result result = s.jail(options + Strings{"--", "python3", "-c", R"(
import socket, struct, subprocess
def request(name):
    return b"p" + struct.pack("Q", len(name)) + name
for noise in b"", b"count", request(b"count")[:-1], request(b"count") + b"x", request(b"c" * 9999):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
        client.connect("/run/jail/host.sock")
        client.send(noise)
        assert client.recv(99) == b"", noise
subprocess.run(["/run/jail/bin/jail", "host-run", "count"], check=True))"});
  CHECK(result.code == 0);
  CHECK((result.out == s.host({"seq", "200000"}).out));
  CHECK(s.read("~/runs") == "\n");
}

TEST_CASE("what a host command leaves in a large pipe arrives whole") {
  const Scene s;
  const Strings options = profile(s, R"toml([[host_command]]
name = "fill"
approve = "always"
command = ["python3", "-c", """
import fcntl, os
fcntl.fcntl(1, fcntl.F_SETPIPE_SZ, 1 << 20)
os.write(1, bytes(1 << 20))
os._exit(0)"""])toml");
  CHECK(s.jail_sh("/run/jail/bin/jail host-run fill | (sleep 0.5; wc -c)", options).out ==
        "1048576\n");
}

TEST_CASE("a host command runs outside, as written, and only with approval") {
  const Scene s;
  const std::string planted = s.write("tool", "#!/bin/sh\ntouch ~/planted", 0755);
  const Strings options = profile(s, sys::format(R"(host_command = [
      {{ name = "free", command = ["sh", "-c", "echo \"$0\"; echo aside >&2; touch ~/free; exit 3", "$HOME; *"], approve = "always" }},
      {{ name = "gated", command = ["touch", "{}"] }},
      {{ name = "planted", command = ["{}"], approve = "always" }}])",
                                                 s.path("~/gated"), planted)) +
                          Strings{"--", "/run/jail/bin/jail", "host-run"};
  const Result free = s.jail(options + Strings{"free"});
  CHECK(free.out == "$HOME; *\n");
  CHECK(free.err == "aside\n");
  CHECK(free.code == 3);
  CHECK(s.exists("~/free"));
  CHECK_THAT(s.jail({"log", "--json"}).out, has(R"("event":"host_command","name":"free")"));
  CHECK(s.jail(options + Strings{"free", "more"}).code == 125);
  CHECK_THAT(s.jail(options + Strings{"other"}).err, has("there are: free, gated"));
  CHECK_THAT(s.jail(options + Strings{"planted"}).err, has("a jailed command could change"));
  CHECK_FALSE(s.exists("~/planted"));
  CHECK_THAT(s.jail(Strings{"--no-ask"} + options + Strings{"gated"}).err, has("approval"));
  for (const bool approved : {false, true}) {
    Pty pty(s.jailed(options + Strings{"gated"}));
    pty.expect("run gated outside the jail?");
    answer(pty, approved ? "1" : "2");
    CHECK(pty.finish().code == (approved ? 0 : 125));
    CHECK(s.exists("~/gated") == approved);
  }
}

}  // namespace jail::test::THIS_FILE
