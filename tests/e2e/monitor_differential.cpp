// Random file calls give the same results through the write monitor as from the kernel itself.

#include <unistd.h>

#include <algorithm>

#include "support/catch.h"
#include "support/scene.h"
#include "support/seeds.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kPython = "/usr/bin/python3";

/// A project of random files, the same ones for a seed.
class RandomProject : public Scene {
 public:
  explicit RandomProject(uint32_t seed)
      : script_(write("~/calls.py", read(sys::format("{}/tests/mocks/file_calls.py", kSourceDir)))),
        seed_(seed) {
    mkdir("outer/work");
    REQUIRE(host({kPython, script_, "call", std::to_string(seed + 1'000'000), "300"}));
    // Undo cannot bring a socket back, and knows only those names of a file that the run has used.
    as_root({"sh", "-c", "find . ! -type d '(' -type s -o -links +1 ')' -delete"});
  }

  /// `start` is what comes before the command.
  Result make_calls(const Strings& start) const {
    return host(start + Strings{kPython, script_, "call", std::to_string(seed_), "1500"});
  }
  /// Without --unhide, the first tree's unreadable files would be hidden as possible secrets.
  Result make_calls_in_jail(const Strings& options) const {
    return make_calls(Strings{kJail, "--read", script_, "--unhide", "*"} + options);
  }
  std::string tree(const Strings& options = {}) const {
    return as_root(Strings{kPython, script_, "list"} + options);
  }

 private:
  /// The calls leave folders that their owner cannot read.
  std::string as_root(const Strings& argv) const {
    Command privileged = command(argv);
    privileged.before = [] { sys::check(::setresuid(0, 0, 0), "become root"); };
    const Result result = run(privileged);
    REQUIRE(result);
    return result.out;
  }

  std::string script_;
  uint32_t seed_;
};

/// The first few lines that differ.
Strings differences(const std::string& expected, const std::string& actual) {
  Strings left = sys::split(expected, '\n');
  Strings right = sys::split(actual, '\n');
  left.resize(std::max(left.size(), right.size()));
  right.resize(left.size());
  Strings found;
  for (size_t line = 0; line < left.size() && found.size() < 5; ++line) {
    if (left[line] != right[line])
      found.push_back(sys::format("\n{}: expected {}\n     got {}", line, left[line], right[line]));
  }
  return found;
}

/// Makes a seed's calls in `jailed`, and in a project like it without jail.
void compare_with_kernel(const RandomProject& jailed, uint32_t seed, const Strings& options) {
  const RandomProject bare(seed);
  const Result expected = bare.make_calls({});
  REQUIRE(expected.code == 0);
  const Result actual = jailed.make_calls_in_jail(options);
  INFO(actual.err);
  CHECK(actual.code == 0);
  REQUIRE(differences(expected.out, actual.out) == kNoFindings);
  CHECK(differences(bare.tree({"--inodes"}), jailed.tree({"--inodes"})) == kNoFindings);
}

TEST_CASE("random file calls: every result and the final tree are the kernel's") {
  const uint32_t seed = GENERATE(from_range(seeds(4)));
  const std::string level = GENERATE("full", "landlock");
  CAPTURE(seed, level);
  compare_with_kernel(RandomProject(seed), seed, {"--isolation", level, "--no-snapshot"});
}

TEST_CASE("random file calls: recording changes no result, and undo gives the first tree") {
  const uint32_t seed = GENERATE(from_range(seeds(6))) + 100;
  const std::string level = seed % 3 == 0 ? "landlock" : "full";
  CAPTURE(seed, level);
  const RandomProject s(seed);
  const std::string first = s.tree();
  compare_with_kernel(s, seed, {"--isolation", level, "--snapshot"});
  REQUIRE(s.tree() != first);
  const Result undone = s.jail({"undo", "--yes"});
  INFO(undone.err);
  CHECK(undone.code == 0);
  CHECK(differences(first, s.tree()) == kNoFindings);
}

}  // namespace
}  // namespace jail::test::THIS_FILE
