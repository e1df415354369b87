#include "features/changes/undo/merge.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "features/changes/undo/line_diff.h"

namespace jail::changes::undo {
namespace {

/// One side of a merge, whose hunks are taken in order.
class MergeSide {
 public:
  MergeSide(const Lines& base, std::string_view text)
      : lines_(split_lines(text)), hunks_(diff_lines(base, lines_)) {}

  /// The line of the base at which the next hunk begins; SIZE_MAX if there is none.
  size_t next_change() const {
    return next_ < hunks_.size() ? hunks_[next_].before.begin : SIZE_MAX;
  }

  /// Takes the next hunk if it overlaps or touches `region` of the base, and widens that.
  bool take_into(LineRange& region) {
    if (next_change() > region.end) return false;
    region.end = std::max(region.end, hunks_[next_++].before.end);
    return true;
  }

  /// This side's number for a line of the base that comes after the hunks taken so far.
  size_t number_of(size_t line) const {
    return next_ == 0 ? line : line - hunks_[next_ - 1].before.end + hunks_[next_ - 1].after.end;
  }

  const Lines& lines() const { return lines_; }

 private:
  Lines lines_;
  std::vector<Hunk> hunks_;
  size_t next_ = 0;
};

bool is_mergeable(std::string_view text) {
  return text.size() <= kMaxComparedSize && text.find('\0') == std::string_view::npos;
}

}  // namespace

std::optional<std::string> merge_text(std::string_view base, std::string_view ours,
                                      std::string_view theirs) {
  if (base == theirs || ours == theirs) return std::string(ours);
  if (base == ours) return std::string(theirs);
  if (!is_mergeable(base) || !is_mergeable(ours) || !is_mergeable(theirs)) return {};

  const Lines base_lines = split_lines(base);
  MergeSide our_side(base_lines, ours);
  MergeSide their_side(base_lines, theirs);
  std::string merged;
  const auto append = [&](std::span<const std::string_view> lines) {
    for (const std::string_view line : lines) merged += line;
  };
  size_t done = 0;
  for (;;) {
    const size_t begin = std::min(our_side.next_change(), their_side.next_change());
    append(LineRange{done, std::min(begin, base_lines.size())}.of(base_lines));
    if (begin == SIZE_MAX) return merged;

    // As in git, changes to neighbouring lines belong to one region.
    LineRange region{begin, begin};
    const size_t our_begin = our_side.number_of(begin);
    const size_t their_begin = their_side.number_of(begin);
    while (our_side.take_into(region) || their_side.take_into(region)) continue;
    const auto old_lines = region.of(base_lines);
    const auto our_lines =
        LineRange{our_begin, our_side.number_of(region.end)}.of(our_side.lines());
    const auto their_lines =
        LineRange{their_begin, their_side.number_of(region.end)}.of(their_side.lines());
    if (std::ranges::equal(our_lines, old_lines)) {
      append(their_lines);
    } else if (std::ranges::equal(their_lines, old_lines) ||
               std::ranges::equal(their_lines, our_lines)) {
      append(our_lines);
    } else {
      return {};
    }
    done = region.end;
  }
}

}  // namespace jail::changes::undo
