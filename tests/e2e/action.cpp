#include "support/catch.h"
#include "support/container.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// The variables and files that GitHub's runner gives a step.
struct Runner : Scene {
  Runner() {
    env["RUNNER_TEMP"] = mkdir("~/_temp");
    for (const std::string name : {"ENV", "PATH", "OUTPUT", "STATE", "STEP_SUMMARY"})
      env["GITHUB_" + name] = write("~/_temp/_runner_file_commands/" + name, "");
    env.insert({{"CI", "true"}, {"GITHUB_ACTION_PATH", kSourceDir}, {"INPUT_BINARY", kJail}});
    prepare("git init -q && touch earlier");
  }

  /// Runs the line that action.yml has the runner run.
  Result step(const std::string& script, const std::string& options = "") {
    env["INPUT_RUN"] = script;
    env["INPUT_OPTIONS"] = options;
    const Command line = command(
        {"sh", "-c", prepare("sed -n 's/^ *run: exec //p' $GITHUB_ACTION_PATH/action.yml")});
    return run(env.contains("INPUT_ISOLATION") ? contained(line) : line);
  }

  std::string file(const std::string& variable) const { return read(env.at(variable)); }
};

/// The lines that a runner would obey.
Strings commands_in(const std::string& output) {
  Strings commands;
  std::string resume;
  for (const auto& line : sys::split(output, '\n')) {
    if (!resume.empty()) {
      if (line == resume) resume.clear();
    } else if (line.starts_with("::stop-commands::")) {
      resume = "::" + line.substr(line.rfind(':') + 1) + "::";
    } else if (line.find("::") != std::string::npos) {
      commands.push_back(line);
    }
  }
  return commands;
}

TEST_CASE_METHOD(Runner, "the action reports refusals, held paths, changes and the status") {
  const Result result =
      step("curl -s http://refused.test/ >/dev/null; touch .envrc $'<b>\\n::error::x'; exit 3");
  CHECK(result.code == 3);
  CHECK_THAT(sys::join(commands_in(result.out), "\n"),
             has("::warning title=jail::refused refused.test:80") &&
                 has("held the change to .envrc") && !has("::error"));
  CHECK_THAT(file("GITHUB_STEP_SUMMARY"), has("refused.test:80") && has(".envrc") &&
                                              has("added &lt;b&gt;\\n::error::x") &&
                                              !has("earlier"));
  CHECK_THAT(file("GITHUB_OUTPUT"), has("exit-code=3\nreport=" + env["RUNNER_TEMP"]));
}

TEST_CASE_METHOD(Runner, "the action offers what was changed or committed as a patch") {
  const std::string options = GENERATE("", "--draft");
  CAPTURE(options);
  write("~/.gitconfig", "[user]\nname = A\nemail = a@a.test\n");
  write(".gitignore", "build\n");
  write("kept", "old\n");
  prepare("git add . && git commit -qm first && git clone -q . ~/writer");
  const Result result = step(
      "echo new >kept; git rm -q earlier; git commit -qam agent; echo loose >'a b*';"
      "mkdir build; echo x >build/x; echo run >.envrc",
      options);
  CAPTURE(result);
  CHECK(result);
  CHECK_THAT(file("GITHUB_STEP_SUMMARY"), has("changed kept") && has("deleted earlier") &&
                                              has("moved refs/heads/") && !has("build/x"));
  CHECK(prepare("cd ~/writer && git apply \"$(sed -n s/^patch=//p $GITHUB_OUTPUT)\" && "
                "LC_ALL=C ls -A && cat kept") == ".git\n.gitignore\na b*\nkept\nnew\n");

  write(env["GITHUB_OUTPUT"], "");
  CHECK(step("true", options));
  CHECK_THAT(file("GITHUB_OUTPUT"), !has("patch="));
}

TEST_CASE_METHOD(Runner, "the action runs in a container with the weaker isolation") {
  env["INPUT_ISOLATION"] = "landlock";
  const Result result = step("touch made; echo A=1 >>" + env["GITHUB_ENV"] + " || echo refused");
  CHECK(result);
  CHECK_THAT(result.out, has("weaker than full") && has("refused\n"));
  CHECK_THAT(file("GITHUB_STEP_SUMMARY"), has("added made") && !has("earlier"));
  CHECK(step("true", "--write " + env["RUNNER_TEMP"]).code == 125);
  CHECK(file("GITHUB_ENV").empty());
}

TEST_CASE_METHOD(Runner, "a jailed step issues no workflow command and writes no command file") {
  const std::string script = sys::format(
      "echo ::error::a; echo A=1 >>{} || echo refused; printf ::error::b >&2", env["GITHUB_ENV"]);
  const Result result = step(script, "--write " + env["RUNNER_TEMP"]);
  CHECK(result);
  CHECK_THAT(result.out, has("::error::a") && has("refused") && has("::error::b"));
  CHECK(commands_in(result.out).empty());
  CHECK(result.err.empty());
  CHECK(file("GITHUB_ENV").empty());

  CHECK(commands_in(host_sh(script).out) == Strings{"::error::a"});
  CHECK(file("GITHUB_ENV") == "A=1\n");
}

TEST_CASE_METHOD(Runner, "the action loads a profile only where AppArmor is the cause") {
  write("~/bin/sudo", "#!/bin/sh\n{ echo \"$@\"; cat; } >~/loaded", 0755);
  env["PATH"] = path("~/bin:") + env["PATH"];
  CHECK(step("true"));
  CHECK_FALSE(exists("~/loaded"));

  // This kernel has no AppArmor, so the diagnosis is a stand-in's.
  const std::string restricted = R"(#!/bin/sh
    [ "$*" = "doctor --json" ] && exec echo '{"checks": [{"cause": "apparmor"}]}')";
  env["INPUT_BINARY"] =
      write("~/bin/restricted", sys::format("{}\nexec {} \"$@\"", restricted, kJail), 0755);
  CHECK(step("true"));
  CHECK_THAT(read("~/loaded"), has("apparmor_parser --replace\n") && has("userns,"));
}

TEST_CASE_METHOD(Runner, "wrong inputs fail the action, and the script does not run") {
  CHECK(step("touch ran", GENERATE("--alow x", "'unclosed")).code == 125);
  CHECK_FALSE(exists("ran"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
