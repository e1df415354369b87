// Merges a draft's files with the user's later changes to them, in `jail apply`. The draft's
// content is untrusted, and so are the host's files.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "features/changes/draft/draft.h"
#include "features/changes/guard/version.h"

namespace jail::changes::draft {

/// A file's content, from the store or else from its source. Empty if neither has it, or if it is
/// larger than `most`.
std::optional<std::string> content_of(const Archive& archive, const Item& item, size_t most);

/// A file or symlink in the form that the guard works with. It is missing if it cannot be read.
guard::Version guarded_version_of(const Archive& archive, const Item& item);

/// The content that a change started from. Empty if it is not known; "" if there was no file.
std::optional<std::string> base_content_of(const Archive& archive, const Change& change,
                                           size_t most);

/// Where the host has changed a path too, and the two changes can be merged, the change becomes the
/// one from the host's version to the merged one. A real conflict is left for plan_rewrite() to
/// find. Returns the changes as they were, with their content stored, of the files that it merged.
Changes merge_files(const Archive& archive, Changes& changes);

}  // namespace jail::changes::draft
