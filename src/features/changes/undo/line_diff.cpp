#include "features/changes/undo/line_diff.h"

#include <algorithm>
#include <cstdint>
#include <dtl/dtl.hpp>
#include <unordered_map>
#include <utility>

namespace jail::changes::undo {
namespace {

/// With more lines than this to align, all between the first and the last difference is one hunk.
constexpr size_t kMaxAlignedLines = 400'000;

/// Pairs of line numbers, in the first text and in the second, whose lines are equal.
using LinePairs = std::vector<std::pair<size_t, size_t>>;

/// The lines of one text that also occur in the other. No other line can be part of a pair.
struct SharedLines {
  std::vector<uint32_t> ids;  ///< Equal lines have the same id.
  std::vector<size_t> numbers;
};

LinePairs align_lines(const Lines& before, const Lines& after, const Hunk& within) {
  std::unordered_map<std::string_view, uint32_t> ids;
  for (const std::string_view line : within.before.of(before))
    ids.try_emplace(line, static_cast<uint32_t>(ids.size()));
  std::vector<bool> is_shared(ids.size());
  SharedLines first;
  SharedLines second;
  for (size_t number = within.after.begin; number < within.after.end; ++number) {
    const auto found = ids.find(after[number]);
    if (found == ids.end()) continue;
    is_shared[found->second] = true;
    second.ids.push_back(found->second);
    second.numbers.push_back(number);
  }
  for (size_t number = within.before.begin; number < within.before.end; ++number) {
    const uint32_t id = ids.at(before[number]);
    if (!is_shared[id]) continue;
    first.ids.push_back(id);
    first.numbers.push_back(number);
  }
  if (first.ids.empty() || first.ids.size() + second.ids.size() > kMaxAlignedLines) return {};

  dtl::Diff<uint32_t> diff(first.ids, second.ids);
  diff.compose();
  LinePairs pairs;
  size_t in_first = 0;
  size_t in_second = 0;
  for (const auto& [id, edit] : diff.getSes().getSequence()) {
    if (edit.type == dtl::SES_COMMON && first.ids.at(in_first) == second.ids.at(in_second))
      pairs.emplace_back(first.numbers[in_first], second.numbers[in_second]);
    if (edit.type != dtl::SES_ADD) ++in_first;
    if (edit.type != dtl::SES_DELETE) ++in_second;
  }
  return pairs;
}

/// Among repeated lines, an insertion or a deletion has several possible places. This gives each
/// the last one, as git does, so that two sides of a merge agree on where the same change is.
std::vector<Hunk> slide_down(const std::vector<Hunk>& hunks, const Lines& before,
                             const Lines& after) {
  std::vector<Hunk> slid;
  for (size_t index = 0; index < hunks.size(); ++index) {
    if (!slid.empty() && slid.back().before.end == hunks[index].before.begin) {
      slid.back().before.end = hunks[index].before.end;
      slid.back().after.end = hunks[index].after.end;
    } else {
      slid.push_back(hunks[index]);
    }
    auto& [removed, added] = slid.back();
    if (removed.size() > 0 && added.size() > 0) continue;
    const size_t limit = index + 1 < hunks.size() ? hunks[index + 1].before.begin : before.size();
    while (removed.end < limit &&
           (added.size() > 0 ? after[added.begin] == after[added.end]
                             : before[removed.begin] == before[removed.end])) {
      removed = {removed.begin + 1, removed.end + 1};
      added = {added.begin + 1, added.end + 1};
    }
  }
  return slid;
}

}  // namespace

Lines split_lines(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

std::vector<Hunk> diff_lines(const Lines& before, const Lines& after) {
  const auto same = static_cast<size_t>(std::ranges::mismatch(before, after).in1 - before.begin());
  Hunk middle{{same, before.size()}, {same, after.size()}};
  while (middle.before.size() > 0 && middle.after.size() > 0 &&
         before[middle.before.end - 1] == after[middle.after.end - 1]) {
    --middle.before.end;
    --middle.after.end;
  }
  LinePairs pairs = align_lines(before, after, middle);
  pairs.emplace_back(middle.before.end, middle.after.end);

  std::vector<Hunk> hunks;
  std::pair next(same, same);
  for (const auto& pair : pairs) {
    if (pair != next) hunks.push_back({{next.first, pair.first}, {next.second, pair.second}});
    next = {pair.first + 1, pair.second + 1};
  }
  return slide_down(hunks, before, after);
}

}  // namespace jail::changes::undo
