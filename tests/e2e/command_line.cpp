#include <sys/syscall.h>

#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {

TEST_CASE("options end at the first word that is not one") {
  Scene s;
  CHECK(s.jail({"git", "--version"}).out == s.host({"git", "--version"}).out);
  CHECK(s.jail({"-qplockdown", "--env=A=1", "echo", "-q", "--", "x"}).out == "-q -- x\n");
  s.env["PATH"] = s.mkdir("bin") + ":" + s.env["PATH"];
  s.write("bin/doctor", "#!/bin/sh\necho program", 0755);
  CHECK(s.jail({"--", "doctor"}).out == "program\n");
  CHECK(s.jail({"run", "doctor"}).out == "program\n");
  CHECK_THAT(s.jail({"-C", ".", "explain", "true"}).out, has("profiles"));
}

TEST_CASE("a wrong option gives 125 and a fix, and nothing runs") {
  const Scene s;
  for (const auto& [options, fix] : std::vector<std::pair<Strings, std::string>>{
           {{"--alow", "a.test"}, "--allow?"},
           {{"-x"}, "--help"},
           {{"--offline=no"}, "takes no value"},
           {{"--allow="}, "needs a value"},
           {{"--allow", "a b"}, "--allow"},
           {{"--publish", "http"}, "65535"},
           {{"--read", "missing"}, "create it"},
           {{"--write", "/"}, "name the folders"},
           {{"-C", "missing"}, "exists"},
           {{"-p", "missing.toml"}, "correct the path"},
           {{"--env", "=x"}, "name"},
       }) {
    CAPTURE(options);
    const Result result = s.jail(options + Strings{"touch", "ran"});
    CHECK(result.code == 125);
    CHECK(result.err.starts_with("jail: "));
    CHECK_THAT(result.err, has(fix));
    CHECK(result.out.empty());
    CHECK_FALSE(s.exists("ran"));
  }
  CHECK(s.jail({"--allow"}).code == 125);
  CHECK_THAT(s.jail({"undo", "-x"}).err, has("see: jail undo --help"));
}

TEST_CASE("untrusted text is shown escaped") {
  Scene s;
  const std::string nasty = "a\033[2J\nb\xc2\x9b\xe2\x80\xae";
  CHECK_THAT(s.jail({"--read", nasty, "true"}).err,
             has("a\\x1b[2J\\x0ab\\xc2\\x9b\\xe2\\x80\\xae") && !has("\033"));
  CHECK_THAT(s.jail({nasty}).err, has("a\\x1b[2J\\x0ab") && !has("\033"));
  s.project = s.mkdir("~/" + nasty);
  CHECK_THAT(s.jail({"explain", "true"}).out, has("a\\x1b[2J\\x0ab") && !has("\033"));
  CHECK_THAT(s.jail({"mkdir", "../x" + nasty}).err, has("xa\\x1b[2J\\x0ab") && !has("\033"));
}

TEST_CASE("jail run --help lists the options, and the man page has each") {
  const Scene s;
  const Result help = s.jail({"run", "--help"});
  CHECK(help);
  CHECK_THAT(help.out, has("--allow") && has("doctor"));
  const std::string manual = s.read(std::string(kSourceDir) + "/man/jail.1.scd");
  for (const auto& line : sys::split(help.out, '\n')) {
    for (const auto& word : sys::split(line, ' ')) {
      if (word.starts_with("--")) CHECK_THAT(manual, has("*" + word + "*"));
    }
  }
  CHECK(s.jail({"--version"}).out.starts_with("jail 0."));
  CHECK_THAT(s.jail({"explain", "--help"}).out, has("--json"));
}

TEST_CASE("doctor passes where a jail starts, and else names the layer and a fix") {
  Scene s;
  CHECK(s.jail({"doctor"}));
  CHECK(nlohmann::json::parse(s.jail({"doctor", "--json"}).out)["ok"] == true);

  const Result nested = s.jail({"--", kJail, "doctor"});
  CHECK(nested.code == 1);
  CHECK_THAT(nested.out, has("FAIL  user namespace") && has("already inside a jail"));

  s.env.insert({{"LD_PRELOAD", kShim}, {"SHIM_FAIL", std::to_string(SYS_landlock_create_ruleset)}});
  const Result missing = s.jail({"doctor"});
  CHECK(missing.code == 1);
  CHECK_THAT(missing.out, has("FAIL  Landlock") && has("lsm=") && has("ok    seccomp"));
}

}  // namespace jail::test::THIS_FILE
