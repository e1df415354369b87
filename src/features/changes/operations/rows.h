// Changes in the one form that operations return, whether they are held, recorded or drafted. The
// caller's process runs it. Paths and content come from a jailed command and are not trusted.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "features/changes/operations/selection.h"

namespace jail::changes {

/// The largest file that a patch carries. `git apply` takes no patch above 1 GiB.
constexpr size_t kMaxPatchedSize = size_t{256} << 20;

/// One side of a change.
struct Side {
  std::string what;  ///< Such as "file", "executable file", "link", "folder" or "nothing".
  std::function<std::optional<std::string>()> text;  ///< Empty if it is too large, or not recorded.
  uint64_t size = 0;  ///< Of the text, if that is known without reading it.
};

/// A change as the user sees it, wherever it is kept.
struct Row {
  std::string path;
  Side before;
  Side after;
  bool guarded = false;
  sys::Strings keys;  ///< See guard::keys_of().
  /// Set if both sides are masked copies of a secret file: its secret_files::Syntax.
  std::optional<uint8_t> masked_syntax;
  /// Not only `before`, but `after` too may be the user's own content.
  bool may_end_as_users = false;
  bool is_hidden = false;  ///< The session's filesystem.hide names it.

  const char* kind() const;
  /// True if nobody would read its new content at a question, or it cannot be shown at all.
  bool is_too_large_to_confirm() const;
  bool is_folder() const { return (after.what == "nothing" ? before : after).what == "folder"; }
};
using Rows = std::vector<Row>;

/// The rows refer to `selection`.
Rows rows_of(const Selection& selection, const guard::Held& held);
Rows rows_of(const Selection& selection, const undo::Changes& changes, bool guarded = false);
sys::Strings paths_of(const Rows& rows);

}  // namespace jail::changes
