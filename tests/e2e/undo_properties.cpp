#include "support/catch.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// A project of random files.
class RandomScene : public Scene {
 public:
  explicit RandomScene(int seed) : seed_(seed) {
    write("~/edits.py", read(sys::format("{}/tests/mocks/random_edits.py", kSourceDir)));
    mkdir("mounted");
    REQUIRE(edit({}, 0, 120));
  }

  /// In a jail, where root has no more rights than a user. It would hide the unreadable files.
  Result edit(const Strings& options, int round, int count, bool as_copy = false) const {
    Command command =
        jailed(options + Strings{"--unhide", "*", "--read", path("~/edits.py"), "/usr/bin/python3",
                                 path("~/edits.py"), "edit", std::to_string(seed_ * 10 + round),
                                 std::to_string(count)});
    // No overlay can be mounted over a folder that has a mount in it.
    if (as_copy) command.before = with_mounts(sys::format("mount --bind {0} {0}", path("mounted")));
    return run(command);
  }

  std::string tree() const { return prepare("/usr/bin/python3 ~/edits.py list"); }

 private:
  int seed_;
};

}  // namespace

TEST_CASE("undo gives the first tree exactly, and undoing that gives the second") {
  const int seed = GENERATE(1, 2, 3, 4, 5, 6);
  CAPTURE(seed);
  const RandomScene s(seed);
  const std::string first = s.tree();
  REQUIRE(s.edit({"--snapshot"}, 1, 60));
  const std::string second = s.tree();
  REQUIRE(second != first);
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.tree() == first);
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.tree() == second);
}

TEST_CASE("a draft that is applied equals a direct run") {
  const int seed = GENERATE(7, 8, 9, 10, 11, 12);
  CAPTURE(seed);
  const RandomScene direct(seed);
  const RandomScene s(seed);
  const bool as_copy = seed % 3 == 0 && s.exists("mounted/.");
  const std::string first = s.tree();
  for (const int round : {1, 2}) {
    REQUIRE(direct.edit({}, round, 40));
    REQUIRE(s.edit({"--draft", "--name", "d"}, round, 40, as_copy && round == 1));
  }
  REQUIRE(direct.tree() != first);
  CHECK(s.tree() == first);
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.tree() == direct.tree());
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.tree() == first);
}

}  // namespace jail::test::THIS_FILE
