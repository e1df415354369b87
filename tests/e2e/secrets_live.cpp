// Secret files that the user makes or saves while a jail runs.
#include <seccomp.h>
#include <sys/syscall.h>

#include <csignal>

#include "support/catch.h"
#include "support/gvisor.h"
#include "support/pty.h"
#include "support/repo_scene.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

const std::string kMarker = "Zk3mQ9vL2xR7pT5w";
/// For grep, whose arguments are logged.
const std::string kPattern = "'Zk3mQ9vL[2]xR7pT5w'";
const std::string kEnv = "API_TOKEN=" + kMarker + "\n";
const std::string kJson = R"({"password": ")" + kMarker + "\"}\n";
const std::string kRemote = "https://me:" + kMarker + "@example.test/repo";

/// A shell in a jail that is watching its folders.
class Shell : public Process {
 public:
  explicit Shell(const Scene& scene, const Strings& options = {})
      : Shell(scene, scene.jailed(options + Strings{"sh"})) {}
  Shell(const Scene& scene, const Command& command) : Process(command), scene_(scene) {
    ask("true");
    settle();
  }

  std::string ask(const std::string& script) {
    write(sys::format("{{ {}\n}} 2>&1; echo; echo answered\n", script));
    std::string output;
    for (std::string line; (line = read_line()) != "answered";) output += line + "\n";
    return output.substr(0, output.size() - 1);
  }

  /// Waits until `script` prints `expected`.
  bool awaits(const std::string& script, const std::string& expected) {
    return eventually([&] { return ask(script) == expected; });
  }
  bool loses(const std::string& paths) { return awaits("grep -rls " + kPattern + " " + paths, ""); }

  /// Events are handled in order, so this waits for all that came before.
  void settle() {
    const std::string name = sys::format("canary-{}.json", ++canaries_);
    scene_.write(name, kJson);
    await_error_text(name);
    scene_.prepare("rm " + name);
  }

 private:
  const Scene& scene_;
  static inline int canaries_ = 0;
};

Command without_watches(const Scene& scene) {
  Command command = scene.jailed({"sh"});
  command.before = [] {
    scmp_filter_ctx filter = ::seccomp_init(SCMP_ACT_ALLOW);
    ::seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(ENOSPC), SYS_fanotify_mark, 0, nullptr);
    sys::check(::seccomp_load(filter), "load the test's filter");
  };
  return command;
}

}  // namespace

TEST_CASE("a secret file that the user brings in during a run is hidden, ignored and logged") {
  const RepoScene s;
  s.write("old/1/2/3/4/5/6/7/8/9/notes.md", "harmless\n");
  s.write("settings.json", "{}\n");
  for (const char* name : {"~/moved/deep/.env", "~/copied/deep/.env", "~/one.env", "~/linked"})
    s.write(name, kEnv);
  Shell jail(s, {"--read", s.mkdir("~/other"), "--hide", "*.private"});
  jail.ask("mkdir -p own/deep");

  s.write(".env", kEnv);
  s.write("old/1/2/3/4/5/6/7/8/9/account.json", kJson);
  s.write("settings.json", kJson);
  s.write("own/deep/.env", kEnv);
  s.write("~/other/new/.env", kEnv);
  s.write("diary.private", kMarker);
  s.write("old/real", kMarker);
  s.link("old/.env.local", "real");
  s.prepare("mv ~/moved .; cp -r ~/copied .; mv ~/one.env .env.prod; ln ~/linked .env.linked");
  s.write("moved/harmless.json", "{}\n");
  const std::string everywhere = ". " + s.path("~/other");
  CHECK(sys::split(s.prepare("grep -rl " + kPattern + " " + everywhere), '\n').size() == 11);
  CHECK(jail.loses(everywhere));
  jail.settle();
  CHECK(jail.ask("cat moved/harmless.json") == "{}\n");
  CHECK(jail.ask("git add -A; git diff --cached --name-only") ==
        "moved/harmless.json\nold/.env.local\nold/1/2/3/4/5/6/7/8/9/notes.md\n");
  // It stays hidden, although the command has put it into the index.
  jail.ask("git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:file),settings.json");
  CHECK_THAT(jail.finish().err, has("now hidden from the command"));
  CHECK_THAT(s.jail({"log", "--json"}).out,
             has(R"("event":"hidden","path":"moved/deep/.env")") && !has(kMarker));
  CHECK(s.jail_sh("grep -ls " + kPattern + " settings.json .env").out.empty());
}

TEST_CASE("a masked file that the user saves shows its new plain values") {
  const RepoScene s;
  const std::string mode = GENERATE("--snapshot", "--read-only");
  s.write(".env", "PORT=1\n" + kEnv);
  Shell jail(s, {mode});
  s.write("api/.env", "PORT=1\n" + kEnv);
  int port = 1;
  for (const char* save :
       {"cat ~/new > $f", "mv $f $f~; cat ~/new > $f; rm $f~", "cat ~/new > $f.tmp; mv $f.tmp $f",
        "cat ~/new > $f", "sed -i \"s/^PORT.*/$(head -1 ~/new)/\" $f"}) {
    CAPTURE(save);
    s.write("~/new", sys::format("PORT={}\n{}", ++port, kEnv));
    s.prepare(sys::format("for f in .env api/.env; do {}; done", save));
    CHECK(jail.awaits("grep -h PORT .env api/.env", sys::format("PORT={0}\nPORT={0}\n", port)));
    CHECK_THAT(jail.ask("cat .env api/.env"), has("API_TOKEN=") && !has(kMarker));
  }
  if (mode == "--read-only") return;
  CHECK_THAT(jail.ask("echo DEBUG=1 >> api/.env; cat api/.env"), has("DEBUG=1") && !has(kMarker));
  CHECK(s.read("api/.env") == s.read("~/new"));
}

TEST_CASE("an editor's temporary file is masked before it has content, and freed if harmless") {
  const RepoScene s;
  s.write("account.json", kJson);
  Shell jail(s);
  Process editor(
      s.command({"sh", "-c", R"(exec 3> account.json.Xa71 4> sedAb12Cd; echo opened; read text
      echo "$text" >&3; echo harmless >&4; exec 3>&- 4>&-; mv sedAb12Cd notes.md
      mv account.json.Xa71 account.json)"}));
  editor.read_line();
  jail.settle();
  CHECK(jail.ask("for f in account.json.Xa71 sedAb12Cd; do cat $f 2>/dev/null || echo no; done") ==
        "no\nno\n");
  CHECK(editor.finish(kJson));
  CHECK(jail.ask("grep -rls " + kPattern + " .").empty());
  CHECK(jail.awaits("cat notes.md", "harmless\n"));
}

TEST_CASE("what the command writes is its own, until the user changes it") {
  const RepoScene s;
  s.write(".env.example", kEnv);
  s.write("template", kJson);
  s.prepare("git add -A; git commit -qm examples");
  Shell jail(s, {GENERATE("--snapshot", "--no-snapshot")});
  const std::string files = "grep -ls " + kPattern + " .env .env.moved new/sub/.env a.json b.json";
  const std::string all = ".env\n.env.moved\nnew/sub/.env\na.json\nb.json\n";
  CHECK(jail.ask(R"(for i in $(seq 30); do
        rm -f .env; cp .env.example .env; cat .env > t; mv t .env.moved; grep -q = .env .env.moved
      done
      mkdir -p made/sub; cp .env made/sub; mv made new; cp template a.json; exec 3> b.json
      touch .env.gone; rm .env.gone)")
            .empty());
  jail.settle();
  jail.ask("cat template >&3; exec 3>&-");
  jail.settle();
  CHECK(jail.ask(files) == all);

  s.prepare("echo >> a.json; cp .env .env.gone");
  CHECK(jail.loses("a.json .env.gone"));
  jail.finish();
  CHECK(s.jail_sh(files).out == ".env\n.env.moved\nnew/sub/.env\nb.json\n");
  s.prepare("echo >> .env");
  CHECK(s.jail_sh(files).out == ".env.moved\nnew/sub/.env\nb.json\n");
}

TEST_CASE("the user's change to the command's file counts in a folder that has no watch yet") {
  const RepoScene s;
  Shell jail(s, without_watches(s));
  jail.ask("echo PORT=1 > .env; sleep 0.2");
  s.prepare("printf '" + kEnv + "' >> .env");
  jail.finish();
  CHECK_THAT(s.jail({"cat", ".env"}).out, has("PORT=1") && !has(kMarker));
}

TEST_CASE("the command's file is its own in later runs, although another run has hidden it") {
  const RepoScene s;
  s.write("~/template", kEnv);
  Shell other(s);
  Shell maker(s, {"--read", s.path("~/template")});
  maker.ask("cp ~/template .env");
  CHECK(other.loses(".env"));
  other.await_error_text(".env");
  maker.finish();
  other.finish();
  CHECK(s.jail({"cat", ".env"}).out == kEnv);
}

TEST_CASE("a shown file that the user makes during a run does not become the command's") {
  const RepoScene s;
  Shell jail(s, {"--unhide", ".env"});
  s.write(".env", kEnv);
  jail.settle();
  CHECK(jail.ask("echo >> .env; cp .env my.env; cat my.env") == kEnv + "\n");
  jail.finish();
  CHECK_THAT(s.jail({"cat", ".env", "my.env"}).out, has("API_TOKEN") && !has(kMarker));
}

TEST_CASE("a folder cannot be renamed to take a new file from under a pattern of hide") {
  const RepoScene s;
  const Strings hide = {"--hide", GENERATE("notes/2024/diary.md", "notes/**/*.md", "notes/")};
  Shell jail(s, hide);
  s.write("notes/2024/diary.md", kMarker);
  jail.await_error_text("diary.md");
  CHECK_THAT(jail.ask("mv notes open; mkdir own; mv own moved; ls -d moved"),
             has("busy") && has("\nmoved\n"));
  jail.finish();
  CHECK(s.jail_sh("grep -rls " + kPattern + " .", hide).out.empty());
  CHECK_THAT(s.read("notes/2024/diary.md"), has(kMarker));
}

TEST_CASE("what the user saves while jail asks a question is hidden before the command starts") {
  const RepoScene s;
  s.write(".env", kEnv);
  s.write("~/.config/jail/profiles/acme.toml", "command.names = ['sh']\n");
  Pty jail(s.jailed({"-p", "acme", "sh", "-c", "cat late.json; echo ended"}));
  jail.expect("may hold secrets");
  s.write("late.json", kJson);
  s.prepare("sleep 0.6");
  jail.type("n\n");
  CHECK_THAT(jail.expect("ended"), has("Permission denied") && !has(kMarker));
}

TEST_CASE("a file that the user's git checks out during a run stays visible") {
  const RepoScene s;
  s.prepare("git switch -qc other");
  s.write(".env.defaults", kEnv);
  s.write("fixture.json", kJson);
  s.prepare("git add -A; git commit -qm fixtures; git switch -q main");
  Shell jail(s);
  s.prepare("git switch -q other");
  jail.settle();
  CHECK(jail.awaits("cat .env.defaults fixture.json", kEnv + kJson));
}

TEST_CASE("a draft does not show a secret file that the user makes during the run") {
  const RepoScene s;
  Shell jail(s, {"--draft"});
  s.write("api/account.json", kJson);
  s.write("api/notes.md", "harmless\n");
  jail.await_error_text("api/account.json");
  CHECK_THAT(jail.ask("cat api/*"), has("harmless") && !has(kMarker));
}

TEST_CASE("a folder that is granted during the run is followed too") {
  const RepoScene s;
  s.write("~/other/notes.md", "harmless\n");
  s.prepare("git init -q ~/clone; git -C ~/clone remote add origin " + kRemote);
  Shell jail(s);
  REQUIRE(s.jail({"allow", "--read", s.path("~/clone")}));
  CHECK_THAT(jail.ask("cat ~/clone/.git/config"), !has(kMarker));
  CHECK(jail.awaits("git -C ~/clone remote", "origin\n"));
  REQUIRE(s.jail({"allow", "--read", s.path("~/other")}));
  s.write("~/other/account.json", kJson);
  jail.await_error_text("other/account.json");
  CHECK_THAT(jail.ask("cat ~/other/*"), has("harmless") && !has(kMarker));
}

TEST_CASE("what the user saves while the run is suspended is hidden before it goes on") {
  RepoScene s;
  s.write("~/account.json", kJson);
  s.write("spin.sh", R"(echo started; until test -e new/deep/account.json; do :; done
      read text < new/deep/account.json; echo "got $text"; echo ended)");
  s.env["J"] = kJail;
  Pty shell(s.command({"bash", "--norc", "-i"}));
  shell.type("$J sh spin.sh\n");
  shell.expect("started");
  shell.type("\032");
  shell.expect("Stopped");
  s.prepare("mkdir -p new/deep; cp ~/account.json new/deep");
  shell.type("fg\n");
  CHECK_THAT(shell.expect("ended"), has("got") && !has(kMarker));
  CHECK_THAT(s.host({"sh", "spin.sh"}).out, has(kMarker));
}

TEST_CASE("no secret file is missed when the kernel loses events") {
  const RepoScene s;
  s.mkdir("many");
  s.write("~/moved/.env", kEnv);
  Shell jail(s);
  jail.signal(SIGSTOP);
  s.prepare(R"sh(cd many; seq $(($(cat /proc/sys/fs/fanotify/max_queued_events) + 10)) |
      sed 's/$/.c/' | xargs touch; mv ~/moved ..)sh");
  s.write("account.json", kJson);
  jail.signal(SIGCONT);
  CHECK(jail.loses("account.json moved"));
  CHECK(jail.ask("ls -d account.json moved/.env") == "account.json\nmoved/.env\n");
}

TEST_CASE("folders that cannot be watched are listed again and again") {
  const RepoScene s;
  s.mkdir("old/deep");
  s.write("~/moved/deep/.env", kEnv);
  Shell jail(s, without_watches(s));
  s.write("old/deep/account.json", kJson);
  s.prepare("mv ~/moved old");
  CHECK(jail.loses("old"));
  CHECK(jail.ask("ls -A old/deep old/moved/deep | grep -c -e env -e json") == "2\n");
}

TEST_CASE("another clone's configuration is shown without its credentials") {
  const RepoScene s;
  const Strings options = {"--read", s.mkdir("~/other"), GENERATE("--snapshot", "--draft")};
  const auto clone = [&](const std::string& path) {
    s.prepare(
        sys::format("git clone -q . {0}; git -C {0} remote set-url origin {1}", path, kRemote));
  };
  clone("vendor/lib");
  clone("~/other/lib");
  s.prepare(
      "git -C ~/other/lib submodule -q add $PWD sub; git -C ~/other/lib/sub remote set-url "
      "origin " +
      kRemote);
  const std::string everywhere = ". " + s.path("~/other");
  CHECK(sys::split(s.prepare("grep -rl " + kPattern + " " + everywhere), '\n').size() == 3);
  CHECK(s.jail_sh("grep -rl " + kPattern + " " + everywhere, options).out.empty());

  Shell jail(s, options);
  clone("later");
  s.prepare("git -C ~/other/lib config color.ui never");
  jail.await_error_text("later/.git/config");
  CHECK(jail.awaits("git -C " + s.path("~/other/lib") + " config color.ui", "never\n"));
  CHECK(jail.loses(everywhere));
  for (const std::string path : {"vendor/lib", "later"}) {
    CHECK(jail.ask("git -C " + path + " remote get-url origin") == "https://example.test/repo\n");
    if (options.back() == "--draft" || at_gvisor()) continue;
    CHECK(jail.ask("git -C " + path + " config user.name Agent").empty());
    CHECK(jail.ask("git -C " + path + " config user.name") == "Agent\n");
    CHECK_THAT(s.read(path + "/.git/config"), has("Agent") && has(kRemote));
  }
  CHECK(jail.ask("grep -rl " + kPattern + " " + everywhere).empty());
  jail.finish();
  CHECK(s.host_sh("grep -rl " + kPattern + " ~/.local/state").out.empty());
}

}  // namespace jail::test::THIS_FILE
