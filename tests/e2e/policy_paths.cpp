// A path in a profile means the same however it is spelled, and whatever a command has done to the
// folders above it.
#include "support/catch.h"
#include "support/scene.h"

namespace jail::test::THIS_FILE {

TEST_CASE("a hidden file stays hidden after a command has closed a folder above it") {
  const Scene s;
  const std::string mode = GENERATE("000", "300", "600");
  const std::string rule = GENERATE("*.priv", "/node_modules/a/b/key.priv", "ABSOLUTE");
  CAPTURE(mode, rule);
  // The search for secrets, which hides what it cannot list, skips node_modules.
  s.write("package.json", "{}");
  const std::string file = s.write("node_modules/a/b/key.priv", "marker");
  const Strings hide = {"--hide", rule == "ABSOLUTE" ? file : rule};
  const std::string read = "chmod 755 node_modules/a; cat " + file;

  REQUIRE(s.jail_sh("chmod " + mode + " node_modules/a", hide));
  CHECK(s.jail_sh(read + "; echo ran", hide).out == "ran\n");
  CHECK(s.host_sh(read).out == "marker");
}

TEST_CASE("a pattern hides only the granted files that it matches") {
  const Scene s;
  const Strings options = {"--hide", "~/*.priv",
                           "--read", s.write("~/notes.txt", "notes"),
                           "--read", s.write("~/a.priv", "marker")};
  const std::string read = "cat ~/notes.txt ~/a.priv";
  CHECK(s.jail_sh(read, options).out == "notes");
  CHECK(s.host_sh(read).out == "notesmarker");
}

TEST_CASE("a home path with a repeated slash stays in the private home") {
  const Scene s;
  const std::string file = s.mkdir(s.root + "/outside") + "/settings.json";
  const std::string profile =
      s.write("~/p.toml", "[[home.json]]\npath = '~/" + file + "'\nset = { marker = 1 }\n");
  CHECK_THAT(s.jail_sh("cat ~" + file, {"-p", profile}).out, has("marker"));
  CHECK(s.host_sh("test -e " + file + " || echo absent").out == "absent\n");
}

TEST_CASE("a home path that names the whole home or starts elsewhere is refused") {
  const Scene s;
  const std::string path = GENERATE("~/.", "~//", "/~/a");
  const std::string profile = s.write("~/p.toml", "home.seed = ['" + path + "']\n");
  CHECK_THAT(s.jail_sh("true", {"-p", profile}).err, has("is not a path beneath the home folder"));
}

}  // namespace jail::test::THIS_FILE
