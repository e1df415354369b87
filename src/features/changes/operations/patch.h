// Makes the diff of two texts. The caller's process runs it, and neither text is trusted.
#pragma once

#include <string>
#include <string_view>

namespace jail::changes {

/// Beyond this, a search for the smallest diff could take minutes, so there is only one hunk.
constexpr size_t kMaxDiffedSize = size_t{1} << 20;

/// The hunks of a unified diff. They are escaped: nothing in them can move the cursor or hide a
/// line.
std::string unified_hunks(std::string_view before, std::string_view after);

}  // namespace jail::changes
