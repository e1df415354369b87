#include "support/catch.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// The values of `keys` in a report, as compact JSON.
std::string fields(const Scene& s, const std::string& file, const Strings& keys) {
  const char* code =
      "import json, sys; report = json.load(open(sys.argv[1]))\n"
      "print(json.dumps([report[key] for key in sys.argv[2:]], separators=',:'), end='')";
  const Result result = s.host(Strings{"python3", "-c", code, s.path(file)} + keys);
  return result.out + result.err;
}

}  // namespace

TEST_CASE("report: it sums a run up") {
  const Scene s;
  const Strings keys = {"version",      "exit_code",  "signal",
                        "denied_hosts", "held_paths", "limit_hit"};
  const Strings options = {"--report", "out.json"};
  const Result quiet = s.jail_sh("ls -A; printf $JAIL_SESSION", options);
  CHECK(quiet.err.empty());
  CHECK(fields(s, "out.json", keys) == "[1,0,null,[],[],null]");
  CHECK(fields(s, "out.json", {"session"}) == "[\"" + quiet.out + "\"]");

  CHECK(s.jail_sh("curl -s https://a.test; curl -s https://a.test; exit 3", options).code == 3);
  CHECK(fields(s, "out.json", keys) == R"([1,3,null,["a.test:443"],[],null])");
  CHECK(s.jail_sh("kill -TERM $$", options).signal == 15);
  CHECK(fields(s, "out.json", keys) == "[1,143,15,[],[],null]");
  CHECK(s.jail_sh("sleep 600", options + Strings{"--timeout", "0.2"}).code == 124);
  CHECK(fields(s, "out.json", keys) == R"([1,124,null,[],[],"timeout"])");
  CHECK(s.jail(options + Strings{"no-such-command"}).code == 127);
  CHECK(fields(s, "out.json", {"exit_code"}) == "[127]");
  CHECK(s.prepare("ls -A") == "out.json\n");
}

TEST_CASE("report: it can go to a descriptor, or through a link of the user's") {
  const Scene s;
  CHECK(s.host_sh(sys::format("{} --report /dev/fd/3 false 3>&1 | cat > piped", kJail)));
  CHECK(fields(s, "piped", {"exit_code"}) == "[1]");
  CHECK(s.host_sh(sys::format("{} --report /dev/stdout echo first > both", kJail)));
  CHECK(s.read("both").starts_with("first\n{"));
  CHECK(s.jail({"--report", s.link("~/latest", "real.json"), "true"}));
  CHECK(fields(s, "~/real.json", {"exit_code"}) == "[0]");
}

TEST_CASE("report: a path that cannot be written stops the run before it starts") {
  const Scene s;
  s.write("plain", "");
  s.link("out", s.mkdir("~/elsewhere"));
  for (const char* path : {"", "missing/r.json", "plain/r.json", ".", "/proc/r.json", "out/r"}) {
    CAPTURE(path);
    const Result result = s.jail({"--report", path, "touch", "ran"});
    CHECK(result.code == 125);
    CHECK_THAT(result.err, has("--report"));
  }
  CHECK_FALSE(s.exists("ran"));
}

TEST_CASE("report: the command can neither redirect it nor forge it") {
  const Scene s;
  s.write("~/keep/r.json", "precious");
  s.mkdir("out");
  const std::string forge = "echo '{\"exit_code\": 0}' > ";
  const std::string script = GENERATE_COPY(
      forge + "out/r.json", std::string("ln -s ~/keep/r.json out/r.json"),
      std::string("mkfifo out/r.json"), std::string("mkdir -p out/r.json/full"),
      std::string("rmdir out && ln -s ~/keep out"), forge + "out/r.json && chmod 500 out",
      "mv out old && mkdir out && " + forge + "out/r.json",
      "mkdir fake && " + forge + "fake/r.json && rmdir out && ln -s fake out");
  CAPTURE(script);
  CHECK(s.jail_sh(script + " && exit 9", {"--report", "out/r.json"}).code == 9);
  CHECK(fields(s, "out/r.json", {"exit_code"}) == "[9]");
  CHECK(s.read("~/keep/r.json") == "precious");
}

TEST_CASE("report: a link that an earlier run left under its name is replaced") {
  const Scene s;
  s.link("r.json", s.write("~/precious", "precious"));
  CHECK(s.read("r.json") == "precious");
  CHECK(s.jail({"--report", "r.json", "true"}));
  CHECK(fields(s, "r.json", {"exit_code"}) == "[0]");
  CHECK(s.read("~/precious") == "precious");
}

TEST_CASE("report: an earlier one does not pass for that of a run that is refused") {
  const Scene s;
  REQUIRE(s.jail({"--report", "r.json", "true"}));
  const std::string earlier = s.read("r.json");
  const auto stays_after = [&](const std::string& words, const std::string& text) {
    s.write("r.json", text);
    CHECK_FALSE(s.jail(sys::split(words, ' ')));
    return s.exists("r.json");
  };
  for (const char* words :
       {"--report r.json --wrong true", "--wrong --report=r.json true",
        "--timout 5m --report r.json -- true", "--timeout soon --report r.json true",
        "-p missing --report r.json true", "-d -p missing --report r.json true"}) {
    CAPTURE(words);
    CHECK_FALSE(stays_after(words, earlier));
  }
  for (const char* words : {"--wrong tool --report r.json", "-p missing tool --report r.json",
                            "--wrong -q tool --report r.json -- x", "--wrong -- --report r.json"}) {
    CAPTURE(words);
    CHECK(stays_after(words, earlier));
  }
  CHECK(stays_after("--wrong --report r.json true", "precious"));
}

}  // namespace jail::test::THIS_FILE
