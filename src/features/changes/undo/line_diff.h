// Compares two texts line by line, for patches and merges. It runs outside the jail. Neither text
// is trusted, so the time that a comparison takes is bounded.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace jail::changes::undo {

/// The largest text that is compared by lines.
constexpr size_t kMaxComparedSize = size_t{16} << 20;

/// Each line keeps its newline. Only the last one can lack it.
using Lines = std::vector<std::string_view>;

Lines split_lines(std::string_view text);

/// Line numbers from 0. `end` is not included.
struct LineRange {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
  std::span<const std::string_view> of(const Lines& lines) const {
    return std::span(lines).subspan(begin, size());
  }
};

/// The lines `before` were replaced by the lines `after`. One of the two may be empty.
struct Hunk {
  LineRange before;
  LineRange after;
};

/// In order, with at least one unchanged line between two hunks. The result is always right, but
/// for very different texts it may not be the smallest.
std::vector<Hunk> diff_lines(const Lines& before, const Lines& after);

}  // namespace jail::changes::undo
