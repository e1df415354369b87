#include "policy/pattern.h"

#include "support/catch.h"
#include "support/scene.h"

namespace jail::test::THIS_FILE {

TEST_CASE("a path pattern covers what git would ignore") {
  const Scene s;
  const Strings files = {".env",      "a/.env",    "a/b/c.key", "a/x",    "b/a/x",
                         "secrets/k", "b/secrets", "lit*",      "a/b/d/e"};
  for (const auto& file : files) s.write(file, "");
  s.prepare("git init -q .");
  for (const char* text : {".env", "/.env", "*.key", "a/*", "a/**", "**/a/x", "a/**/e", "secrets/",
                           "secrets", "a/b", "[ab]/?", "lit\\*", "*"}) {
    s.write(".git/info/exclude", text);
    const policy::PathPattern pattern("/p", text);
    const Strings ignored = sys::split(s.host(Strings{"git", "check-ignore"} + files).out, '\n');
    for (const auto& file : files) {
      CAPTURE(text, file);
      CHECK(pattern.covers("/p/" + file, false) == sys::contains(ignored, file));
    }
  }
}

TEST_CASE("a search is pruned only where nothing can match") {
  const policy::PathPattern pattern("/p", "a/*/key");
  CHECK(pattern.may_match_beneath("/p/a"));
  CHECK(pattern.may_match_beneath("/p/a/b"));
  CHECK_FALSE(pattern.may_match_beneath("/p/b"));
  CHECK_FALSE(pattern.may_match_beneath("/p/a/b/c"));
  CHECK_FALSE(pattern.covers("/pa/b/key", false));
}

}  // namespace jail::test::THIS_FILE
