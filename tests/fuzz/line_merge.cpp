// The comparison and the three-way merge of texts, for patches, undo and apply.
#include "features/changes/undo/line_diff.h"
#include "features/changes/undo/merge.h"
#include "fuzz/fuzz.h"

namespace jail::fuzz::THIS_FILE {
namespace {

namespace undo = changes::undo;

/// The hunks are in order and apart, and lead from the first text to the second.
void check_hunks(std::string_view first, std::string_view second) {
  const undo::Lines before = undo::split_lines(first);
  const undo::Lines after = undo::split_lines(second);
  std::string patched;
  const auto append = [&](undo::LineRange range, const undo::Lines& lines) {
    HOLDS(range.begin <= range.end && range.end <= lines.size());
    for (const std::string_view line : range.of(lines)) patched += line;
  };
  std::optional<size_t> done;
  for (const auto& [removed, added] : undo::diff_lines(before, after)) {
    HOLDS(removed.size() + added.size() > 0 && (!done || *done < removed.begin));
    append({done.value_or(0), removed.begin}, before);
    append(added, after);
    done = removed.end;
  }
  append({done.value_or(0), before.size()}, before);
  HOLDS(patched == second);
}

/// The input is the base and the two sides, with "|" between them.
bool line_merge(std::string_view input) {
  const auto [base, sides] = cut(input, '|');
  const auto [ours, theirs] = cut(sides, '|');
  check_hunks(base, ours);
  HOLDS(undo::merge_text(base, base, theirs) == theirs);
  const auto merged = undo::merge_text(base, ours, theirs);
  HOLDS(merged == undo::merge_text(base, theirs, ours));
  if (has(input, "\0"s)) return false;

  // Changes on the two sides of lines that occur only once never conflict, and both arrive.
  const auto around = [](std::string_view above, std::string_view below) {
    return std::string(above) + "\n|1\n|2\n" + std::string(below);
  };
  HOLDS(undo::merge_text(around(base, "|old"), around(ours, "|old"), around(base, "|new")) ==
        around(ours, "|new"));
  if (!merged) return false;
  for (const std::string_view line : undo::split_lines(*merged))
    HOLDS(has(ours, line) || has(theirs, line));
  return true;
}

const Target kLineMerge("line_merge", line_merge,
                        {"a\nb\nc\nd\n|A\nb\nc\nd\n|a\nb\nc\nD", "a\na\nb\n|a\na\na\nb\n|b\na\nb\n",
                         "|a\n|b\n"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
