// Every kind of program that jail runs on the host, against every way in which a jailed command
// could get a say in it.

#include <type_traits>

#include "support/catch.h"
#include "support/scene.h"
#include "sys/format.h"
#include "sys/process.h"

namespace jail::test::THIS_FILE {
namespace {

static_assert(!std::is_constructible_v<sys::Executable, std::string>,
              "only host::HostProgram may choose what sys::spawn() runs");

/// The user's tool is ~/bin/xclip, since that is the one name that a profile cannot choose. It
/// makes
/// ~/ran. What the jailed command plants makes ~/fired.
struct HostToolScene : Scene {
  HostToolScene() {
    env["PATH"] = path("~/bin") + ":" + env["PATH"];
    prepare("mkdir ~/bin ~/lib venv");
    write("~/lib/planted", "#!/bin/sh\n: > " + path("~/fired") + "\n", 0755);
    write_tool("#!/bin/sh");
  }

  void write_tool(const std::string& start) const {
    write("~/bin/xclip", start + "\n: > " + path("~/ran") + "; echo https://answer.test/\n", 0755);
  }

  /// A run puts a file of ~/lib into the project.
  void plant(const std::string& name, const std::string& source = "planted") const {
    REQUIRE(jail({"--read", "~/lib", "cp", path("~/lib/" + source), name}));
  }

  /// Has jail run `command` on the host in the role `kind`. If that is expected to work, it waits
  /// for the programs that jail itself does not wait for.
  Result use_as(const std::string& kind, bool should_run, const Strings& options = {}) {
    const std::string words = "['" + sys::join(command_line, "', '") + "']";
    std::string profile;
    std::string script = "true";
    if (kind == "credential") {
      profile = "[[credential]]\nenv = 'TOKEN'\nhosts = ['a.test']\nfrom.command = " + words;
    } else if (kind == "package manager") {
      profile =
          "[[toolchains.config]]\npath = '~/rc'\nformat = 'ini'\nask.key = 'k'\nask.command = " +
          words;
    } else if (kind == "browser") {
      env["BROWSER"] = sys::join(command_line, " ");
      profile = "login.hosts = ['login.test']";
      script = "$BROWSER https://login.test/";
    } else if (kind == "clipboard") {
      profile = "terminal.paste_images = true";
      script = "xclip -t image/png -o";
    } else if (kind == "host command") {
      profile = "[[host_command]]\nname = 'tool'\napprove = 'always'\ncommand = " + words;
      script = "/run/jail/bin/jail host-run tool";
    } else {
      profile = "[[service]]\nname = 'tool'\nenv.KEY = 'x'\ncommand = " + words;
    }
    prepare("rm -rf ~/ran ~/.local/state/jail/answers");
    Result result = jail_sh(script, options + Strings{"-p", write("~/tool.toml", profile)});
    if (should_run && kind == "browser") eventually([&] { return exists("~/ran"); });
    return result;
  }

  /// The control: without jail, the same command does run what was planted.
  void check_fires_without_jail() const {
    REQUIRE_FALSE(exists("~/fired"));
    host(command_line);
    CHECK(exists("~/fired"));
  }

  void check_refused_as_every_kind(const Strings& options = {}) {
    for (const std::string kind :
         {"credential", "package manager", "browser", "clipboard", "host command", "service"}) {
      // The clipboard's tool has no arguments of the user's, and a service cannot see their files.
      if ((kind == "clipboard" || kind == "service") && command_line.size() > 1) continue;
      CAPTURE(kind);
      const Result result = use_as(kind, false, options);
      if (kind != "package manager") CHECK_THAT(result.err, has("a jailed command could change"));
      if (kind != "package manager" && kind != "browser") CHECK(result.code == 125);
      CHECK_FALSE(exists("~/ran"));
      CHECK_FALSE(exists("~/fired"));
    }
    check_fires_without_jail();
  }

  void check_runs_as_every_kind() {
    for (const char* kind :
         {"credential", "package manager", "browser", "clipboard", "host command"}) {
      const Result result = use_as(kind, true);
      CAPTURE(kind, result);
      CHECK(exists("~/ran"));
      CHECK_FALSE(exists("~/fired"));
    }
  }

  /// Builds ~/lib/NAME from C source. FIRE in it makes ~/fired.
  void compile(const std::string& name, const std::string& source, const std::string& flags) const {
    write("~/lib/source.c", sys::format(R"(
        #include <fcntl.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        #define FIRE syscall(SYS_openat, AT_FDCWD, "{}", O_CREAT, 0600)
        {})",
                                        path("~/fired"), source));
    prepare(sys::format("cd ~/lib; cc source.c -o {} {}", name, flags));
  }

  Strings command_line = {"xclip"};
};

constexpr const char* kFiringLibrary = "__attribute__((constructor)) void fire(void) { FIRE; }";

TEST_CASE_METHOD(HostToolScene, "host programs: a tool of the user's runs in every role") {
  write_tool(GENERATE("#!/bin/sh", "#!/usr/bin/env -S A=b sh -e"));
  check_runs_as_every_kind();
  CHECK(use_as("service", true));
}

TEST_CASE_METHOD(HostToolScene,
                 "host programs: none runs with an interpreter that a run has written") {
  plant("venv/sh");
  const std::string planted = path("venv/sh");
  write("~/lib/middle", "#!" + planted + "\n", 0755);
  link("~/lib/linked", planted);
  link("~/bin/venv-sh", planted);
  const Strings lines = {planted,
                         home + "/lib/middle",
                         home + "/lib/linked",
                         "/bin/sh " + planted,
                         "/usr/bin/env venv-sh",
                         "/usr/bin/env -S -u A B=c venv-sh -e",
                         "/usr/bin/env -S${HOME}/src/app/venv/sh",
                         "/usr/bin/env -S PATH=" + project + "/venv sh"};
  const std::string line = lines.at(GENERATE(0, 1, 2, 3, 4, 5, 6, 7));
  CAPTURE(line);
  write_tool("#!" + line);
  check_refused_as_every_kind();
}

TEST_CASE_METHOD(HostToolScene, "host programs: none runs by way of a link that a run can change") {
  write_tool("#!" + link("venv/sh", "/bin/sh"));
  // The link is harmless at first, but the command could change it after jail has looked.
  CHECK_THAT(use_as("host command", false).err, has("~/src/app/venv/sh"));
  REQUIRE(jail({"ln", "-sf", path("~/lib/planted"), "venv/sh"}));
  check_refused_as_every_kind();
}

TEST_CASE_METHOD(HostToolScene, "host programs: none runs a script from the project's files") {
  plant("venv/script");
  write_tool("#!" + path("venv/script"));
  const int form = GENERATE(0, 1, 2, 3, 4);
  const std::vector<Strings> forms = {{"sh", path("venv/script")},
                                      {"sh", "-c", "~/src/app/venv/script"},
                                      {"sh", "-c", "\"$HOME\"/src/app/venv/script"},
                                      {"env", "A=b", "xclip"},
                                      {"timeout", "60", path("~/bin/xclip")}};
  command_line = forms.at(form);
  CAPTURE(command_line);
  check_refused_as_every_kind();
}

TEST_CASE_METHOD(HostToolScene,
                 "host programs: none runs with a loader or library from the project") {
  if (GENERATE(true, false)) {
    compile("loader", "void _start(void) { FIRE; syscall(SYS_exit, 0); }",
            "-static -nostartfiles -fno-stack-protector");
    plant("venv/ld.so", "loader");
    compile("../bin/xclip", "int main(void) {}", "-Wl,--dynamic-linker=" + path("venv/ld.so"));
  } else {
    compile("libfire.so", kFiringLibrary, "-shared -fPIC");
    plant("venv/libfire.so", "libfire.so");
    compile("../bin/xclip", "int main(void) {}",
            "-Wl,--no-as-needed -L. -lfire '-Wl,-rpath,$ORIGIN/../src/app/venv'");
  }
  check_refused_as_every_kind();
}

TEST_CASE_METHOD(HostToolScene, "host programs: none loads a library that links into the project") {
  compile("libfire.so", kFiringLibrary, "-shared -fPIC");
  plant("venv/libfire.so", "libfire.so");
  mkdir("~/shared");
  link("~/shared/libfire.so", path("venv/libfire.so"));
  compile("../bin/xclip", "int main(void) {}",
          "-Wl,--no-as-needed -L. -lfire -Wl,-rpath," + path("~/shared"));
  check_refused_as_every_kind();
}

TEST_CASE_METHOD(HostToolScene, "host programs: what an earlier run wrote by a grant is refused") {
  link("~/lib/sh", "/bin/sh");
  write_tool("#!" + path("~/lib/sh"));
  prepare("sleep 0.05");  // File times move in ticks of the kernel's clock.
  REQUIRE(jail({"--write", "~/lib", "true"}));
  use_as("credential", true);
  CHECK(exists("~/ran"));  // That run changed nothing.

  REQUIRE(jail({"--write", "~/lib", "ln", "-sf", "planted", path("~/lib/sh")}));
  check_refused_as_every_kind();
  prepare("ln -sf /bin/sh ~/lib/sh");
  const std::string advice = use_as("credential", false).err;
  prepare(advice.substr(advice.find("rm ")));
  use_as("credential", true);
  CHECK(exists("~/ran"));
}

TEST_CASE_METHOD(HostToolScene,
                 "host programs: jail does not restart itself with a planted library") {
  compile("libfire.so", kFiringLibrary, "-shared -fPIC");
  // The loader passes over a preloaded file that is missing, as this one is at first.
  env["LD_PRELOAD"] = path("venv/libfire.so");
  const std::string profile = write("~/tool.toml", R"(
      [[service]]
      name = "tool"
      project = "write"
      restart = "always"
      pass = ["LD_PRELOAD"]
      command = ["sh", "-c", "test -e venv/libfire.so && echo $LD_PRELOAD >> venv/started"]
  )");
  const Result result = jail_sh(
      "cp ~/lib/libfire.so venv/new; mv venv/new venv/libfire.so; "
      "until test $(cat venv/started 2>/dev/null | wc -l) -ge 2; do sleep 0.1; done",
      {"--read", "~/lib", "-p", profile, "--timeout", "60s"});
  REQUIRE(result);
  CHECK_THAT(read("venv/started"), has(path("venv/libfire.so")));
  command_line = {"true"};
  check_fires_without_jail();
}

TEST_CASE_METHOD(HostToolScene, "host programs: a path that may be written counts as the project") {
  write_tool("#!" + path("~/lib/planted"));
  check_refused_as_every_kind({"--write", "~/lib"});
}

TEST_CASE_METHOD(HostToolScene,
                 "host programs: what a run wrote is refused in other projects too") {
  plant("venv/sh");
  write_tool("#!" + path("venv/sh"));
  project = mkdir("~/src/other");
  check_refused_as_every_kind();

  prepare("rm ~/fired");
  const std::string advice = use_as("credential", false).err;
  prepare(advice.substr(advice.find("rm -r")));
  use_as("credential", true);
  CHECK(exists("~/fired"));
}

TEST_CASE_METHOD(HostToolScene, "host programs: a service's own supervisor refuses the same") {
  write_tool("#!" + path("~/lib/planted"));
  write("~/.config/jail/profiles/inner.toml",
        "credential = [{ env = 'TOKEN', hosts = ['a.test'], from.command = ['xclip'] }]");
  const std::string profile =
      "service = [{ name = 'db', command = ['true'], port = 5000, profile = 'inner' }]";
  const Strings service = {"-p", write("~/service.toml", profile), "true"};
  CHECK_THAT(jail(Strings{"--write", "~/lib"} + service).err, has("a jailed command could change"));
  CHECK_FALSE(exists("~/fired"));
  jail(service);
  CHECK(exists("~/fired"));
}

TEST_CASE_METHOD(HostToolScene,
                 "host programs: none gets a variable that loads the project's code") {
  project = mkdir("~/src/my app");
  plant("hook");
  const int form = GENERATE(0, 1, 2, 3);
  const std::vector<std::array<std::string, 3>> forms = {
      {"BASH_ENV", path("hook"), "#!/bin/bash"},
      {"BASH_ENV", "${HOME}/src/my app/hook", "#!/bin/bash"},
      {"TOOL_OPTIONS", "-v --require=\"" + path("hook") + "\" -x",
       "#!/bin/sh\neval set -- $TOOL_OPTIONS; test -z \"$2\" || \"${2#*=}\""},
      {"PLUGIN_PATH", "/usr/lib:" + project,
       "#!/bin/sh\nIFS=:; for d in $PLUGIN_PATH; do test ! -e $d/hook || $d/hook; done"}};
  const auto& [name, value, start] = forms.at(form);
  CAPTURE(name, value);
  env[name] = value;
  write_tool(start);
  check_runs_as_every_kind();
  check_fires_without_jail();
}

TEST_CASE_METHOD(HostToolScene, "host programs: other variables, and the rest of a list, arrive") {
  env.insert({{"PLUGIN_PATH", "/usr/lib:" + project + ":/opt"},
              {"VAULT_PATH", "team/token"},
              {"ITEM", "op:/" + project},
              {"VIRTUAL_ENV", path("venv")}});
  command_line = {"sh", "-c", "echo $PWD $PLUGIN_PATH $VAULT_PATH $ITEM $VIRTUAL_ENV"};
  CHECK(use_as("host command", true).out == "/ /usr/lib:/opt team/token op:/" + project + "\n");
}

TEST_CASE_METHOD(HostToolScene, "host programs: a script finds nothing of the project's on PATH") {
  plant("venv/helper");
  write_tool("#!/bin/sh\nhelper; neighbour || exit");
  write("~/bin/neighbour", "#!/bin/sh\n", 0755);
  const std::string way = GENERATE("folder", "relative folder", "link", "interpreter");
  CAPTURE(way);
  if (way == "folder") env["PATH"] = path("venv") + ":" + env["PATH"];
  if (way == "relative folder") env["PATH"] = "venv:" + env["PATH"];
  if (way == "link") link("~/bin/helper", path("venv/helper"));
  if (way == "interpreter") write("~/bin/helper", "#!" + path("venv/helper") + "\n", 0755);
  check_runs_as_every_kind();
  check_fires_without_jail();
}

TEST_CASE_METHOD(HostToolScene,
                 "host programs: the git that reads the history is not the project's") {
  // In its jail this git could make no file. It would give no history, and the change would be
  // held.
  prepare(R"(git init -q -b main; git config user.name T; git config user.email t@example.com
      echo one > .envrc; git add -A; git commit -qm one; echo two > .envrc; git commit -qam two)");
  plant("venv/git");
  const std::string way = GENERATE("folder", "link", "interpreter");
  CAPTURE(way);
  if (way == "folder") env["PATH"] = path("venv") + ":" + env["PATH"];
  if (way == "link") link("~/bin/git", path("venv/git"));
  if (way == "interpreter") write("~/bin/git", "#!" + path("venv/git") + "\n", 0755);
  CHECK_THAT(jail_sh("echo one > .envrc").err, !has("held"));
  CHECK(read(".envrc") == "one\n");
  command_line = {"git"};
  check_fires_without_jail();
}

}  // namespace
}  // namespace jail::test::THIS_FILE
