// Line diffs and three-way merges.
#include <cstddef>
#include <random>
#include <string>

#include "features/changes/undo/line_diff.h"
#include "features/changes/undo/merge.h"
#include "support/catch.h"

namespace jail::test::THIS_FILE {

using changes::undo::merge_text;

TEST_CASE("changes to separate lines merge, and those to the same or neighbouring lines do not") {
  CHECK(merge_text("a\nb\nc", "A\nb\nc", "a\nb\nc\nd") == "A\nb\nc\nd");
  CHECK(merge_text("a\r\nb\r\nc\r\n", "b\r\nc\r\n", "a\r\nb\r\n") == "b\r\n");
  CHECK(merge_text("a\nb\nc\n", "A\nb\nc\n", "A\nb\nC\n") == "A\nb\nC\n");
  CHECK(merge_text("x\nw\na\na\nb\ny\n", "X\nw\na\na\na\nb\ny\n", "x\nw\na\na\na\nb\nY\n") ==
        "X\nw\na\na\na\nb\nY\n");
  CHECK_FALSE(merge_text("a\nb\n", "A\nb\n", "a\nB\n"));
  CHECK_FALSE(merge_text("a\n", "a\nb\n", "a\nc\n"));
  CHECK_FALSE(merge_text("", "a\n", "b\n"));
  const std::string binary("\0\nb\nc\n", 6);
  CHECK_FALSE(merge_text(binary, "x\n" + binary, binary + "y\n"));
  CHECK(merge_text(binary, binary, "y") == "y");
}

TEST_CASE("the hunks of a diff lead from one text to the other, however unlike those are") {
  const size_t count = GENERATE(size_t{8}, size_t{60}, size_t{12000});
  std::mt19937 random(static_cast<unsigned>(count));
  const auto text = [&] {
    std::string lines;
    for (size_t left = count / 2 + random() % count; left > 0; --left)
      lines += std::to_string(random() % 4) + "\n";
    return lines;
  };
  for (size_t round = 0; round < 12000 / count; ++round) {
    const std::string before = text();
    const std::string after = text();
    const auto old_lines = changes::undo::split_lines(before);
    const auto new_lines = changes::undo::split_lines(after);
    std::string patched;
    size_t done = 0;
    for (const auto& hunk : changes::undo::diff_lines(old_lines, new_lines)) {
      for (; done < hunk.before.begin; ++done) patched += old_lines[done];
      for (const auto line : hunk.after.of(new_lines)) patched += line;
      done = hunk.before.end;
    }
    for (; done < old_lines.size(); ++done) patched += old_lines[done];
    REQUIRE((patched == after));
  }
}

}  // namespace jail::test::THIS_FILE
