#include "support/catch.h"
#include "support/toolchain_lab.h"
#include "sys/format.h"

// Unless a test says so, the command is not on PATH, which would show more of what is around it.
namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kNodeCat = R"(#!/usr/bin/env node
console.log(require('dep') + require('fs').readFileSync(process.argv[2], 'utf8'));
)";

/// `program` prints "ran:" and then the file that it is given.
void check_runs_alone(const Scene& s, const std::string& program, const Strings& neighbours) {
  const Result result = s.jail({program, s.write("note", "note")});
  CHECK(result);
  CHECK_THAT(result.out, has("ran:note"));
  for (const auto& name : neighbours) {
    CAPTURE(name);
    const std::string file = s.write(name, "SECRET");
    CHECK_THAT(s.host({program, file}).out, has("SECRET"));
    CHECK_THAT(s.jail({program, file}).out, !has("SECRET"));
  }
}

}  // namespace

TEST_CASE("a global npm package runs, and the packages beside it stay hidden") {
  Scene s;
  s.env["PATH"] = "/usr/bin:/bin";
  const std::string prefix = GENERATE("~/.nvm/versions/node/v22.0.0", "~/.local",
                                      "~/.local/share/mise/installs/node/22.0.0");
  const std::string package = prefix + "/lib/node_modules/@acme/agent";
  s.write(package + "/package.json", R"({"dependencies": {"dep": "1"}})");
  s.write(package + "/dist/cli.js", kNodeCat, 0755);
  s.write(package + "/node_modules/dep/index.js", "module.exports = 'ran:'");
  const auto link = s.link(prefix + "/bin/agent", "../lib/node_modules/@acme/agent/dist/cli.js");
  check_runs_alone(
      s, link,
      {prefix + "/lib/node_modules/@acme/other/key", prefix + "/bin/other", prefix + "/etc/npmrc"});
}

TEST_CASE("hoisted dependencies come along, and only they") {
  const Scene s;
  const std::string modules = "~/tools/node_modules";
  s.write(modules + "/agent/package.json", R"({"dependencies": {"dep": "1", "../..": "1"}})");
  s.write(modules + "/agent/cli.js", kNodeCat, 0755);
  s.write(modules + "/dep/package.json", R"({"dependencies": {"@deep/er": "1", "agent": "1"}})");
  s.write(modules + "/@deep/er/package.json", "{}");
  s.write(modules + "/dep/index.js", "module.exports = require('@deep/er')");
  s.write(modules + "/@deep/er/index.js", "module.exports = 'ran:'");
  s.write("~/tools/package.json", "{}");
  check_runs_alone(s, s.link(modules + "/.bin/agent", "../agent/cli.js"),
                   {modules + "/unused/index.js", "~/tools/.npmrc"});
}

TEST_CASE("a bundled dependency is found in its package, or beside it if it was not packed") {
  const Scene s;
  const std::string modules = "~/tools/node_modules";
  const std::string dep = modules + GENERATE("/agent/node_modules/dep", "/dep");
  s.write(modules + "/agent/package.json",
          R"({"dependencies": {"dep": "1"}, "bundleDependencies": ["dep"]})");
  s.write(modules + "/agent/cli.js", kNodeCat, 0755);
  s.write(dep + "/package.json", "{}");
  s.write(dep + "/index.js", "module.exports = 'ran:'");
  check_runs_alone(s, s.link(modules + "/.bin/agent", "../agent/cli.js"),
                   {modules + "/unused/index.js"});
}

TEST_CASE("a script in a virtual environment runs through a chain of links") {
  const Scene s;
  s.prepare(R"sh(/usr/bin/python3 -m venv --without-pip ~/venvs/agent
    cd ~/venvs/agent/lib/python3*/site-packages && echo 'text = "ran:"' > dep.py)sh");
  s.write("~/venvs/agent/bin/agent",
          sys::format("#!{}\nimport dep, sys\nprint(dep.text + open(sys.argv[1]).read())",
                      s.path("~/venvs/agent/bin/python")),
          0755);
  s.link("~/current", "venvs/agent");
  check_runs_alone(s, s.link("~/.local/bin/agent", "../../current/bin/agent"),
                   {"~/venvs/other/key", "~/.local/bin/other"});
}

TEST_CASE("a --prefix installation brings its libraries and its own data") {
  const Scene s;
  s.write("~/build/lib.cpp", R"(const char* text() { return "ran:"; })");
  s.write("~/build/main.cpp", R"(#include <stdio.h>
    const char* text();
    int main(int, char** argv) {
      char line[99] = "";
      if (FILE* file = fopen(argv[1], "r")) fgets(line, 99, file);
      printf("%s%s", text(), line);
    })");
  s.prepare(R"(mkdir -p ~/opt/bin ~/opt/lib && cd ~/build
    g++ -shared -fPIC lib.cpp -o ~/opt/lib/libtext.so
    g++ main.cpp -L ~/opt/lib -ltext '-Wl,-rpath,$ORIGIN/../lib' -o ~/opt/bin/agent)");
  const std::string agent = s.path("~/opt/bin/agent");
  check_runs_alone(s, agent, {"~/opt/bin/other", "~/opt/etc/key", "~/opt/share/other/key"});
  CHECK(s.jail({agent, s.write("~/opt/share/agent/data", "data")}).out == "ran:data");
}

TEST_CASE("the command and its interpreter are read-only") {
  const Scene s;
  s.prepare("mkdir ~/shells && cp /bin/dash ~/shells/sh");
  const std::string line = GENERATE("#!{}", "#! {} -u", "#!/usr/bin/env -S A=1 {}");
  const std::string shell = s.path("~/shells/sh");
  const auto agent = s.write("~/scripts/agent",
                             line.substr(0, line.find("{}")) + shell +
                                 line.substr(line.find("{}") + 2) + "\necho ran; touch -c \"$1\"\n",
                             0755);
  for (const auto& file : {agent, shell}) {
    CHECK(s.host({agent, file}));
    const Result result = s.jail({agent, file});
    CHECK(result.out == "ran\n");
    CHECK_THAT(result.err, has("Read-only file system"));
  }
}

TEST_CASE("a link or a #! line planted in the project grants nothing") {
  const Scene s;
  const std::string target = GENERATE("~/private/bin/tool", "~/private/bin/script");
  install_echo(s, "~/private/bin/tool");
  s.write("~/private/bin/script", "#!/bin/echo\n", 0755);
  s.write("~/private/lib/libkey.so", "SECRET");
  s.link("linked", s.path(target));
  s.link("folder", s.path("~/private"));
  s.write("direct", "#!" + s.path(target) + "\n", 0755);
  s.write("by-env", "#!/usr/bin/env " + s.path(target) + "\n", 0755);
  for (const char* command : {"./linked", "./direct", "./by-env", "./folder/bin/tool"}) {
    CAPTURE(command);
    CHECK(s.host({"env", command}));
    CHECK(s.jail({command}).code >= 126);
    CHECK_THAT(s.jail({"explain", command}).out, !has("private/"));
  }
}

TEST_CASE("a package in the project cannot name folders outside it") {
  const Scene s;
  s.write("~/other/package.json", "{}");
  const auto key = s.write("~/other/key", "SECRET");
  s.write("node_modules/agent/package.json", R"({"dependencies": {"dep": "1"}})");
  s.link("node_modules/dep", s.path("~/other"));
  const auto agent = s.write("node_modules/agent/cli", "#!/bin/sh\necho ran; cat \"$1\"", 0755);
  CHECK(s.host({agent, key}).out == "ran\nSECRET");
  CHECK(s.jail({agent, key}).out == "ran\n");
}

TEST_CASE("a project's virtual environment runs on a Python that is on PATH") {
  Scene s;
  s.link(".venv/bin/python", install_echo(s, "~/.pyenv/versions/3.12.0/bin/python3.12"));
  s.write(".venv/pyvenv.cfg", "");
  s.mkdir("~/.pyenv/shims");
  CHECK(s.jail({".venv/bin/python", "ran"}).code == 127);
  put_on_path(s, "~/.pyenv/shims");
  CHECK(s.jail({".venv/bin/python", "ran"}).out == "ran\n");
}

}  // namespace jail::test::THIS_FILE
