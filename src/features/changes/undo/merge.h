// Three-way merges of a file's content, for undo and apply. It runs outside the jail. A command may
// have written any of the three versions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace jail::changes::undo {

/// `ours` with the changes that lead from `base` to `theirs`, line by line. Empty if they conflict,
/// or if both sides have changed a file that is binary or too large to compare.
std::optional<std::string> merge_text(std::string_view base, std::string_view ours,
                                      std::string_view theirs);

}  // namespace jail::changes::undo
