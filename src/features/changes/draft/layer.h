// Reads and writes a draft's files in the format of an overlayfs upper layer, where a whiteout (a
// character device) marks a deletion. It runs in the supervisor and in subcommands outside the
// jail. The layers are untrusted, so no symlink in them is followed.
#pragma once

#include <functional>

#include "features/changes/draft/draft.h"

namespace jail::changes::draft {

/// The extended attribute of a folder that was deleted and made anew, so that none of the host's
/// entries show in it.
constexpr const char* kOpaque = "user.overlay.opaque";

/// Reads the layers, and returns the new value for State::known.
Changes read_layers(const Draft& draft);

/// True if `place` in a layer has the type and content that the host has at `path`.
bool is_copy_of(const std::string& place, const std::string& path);
/// True for a ref, a reflog or an index, whose changes are merged in git's terms.
bool is_merged_by_git(const Archive& archive, const std::string& path);

/// Creates the draft's layers. If the draft is a copy, they get all of the host's files, but those
/// for which `is_hidden` is true are left empty.
void make_layers(Draft& draft, const std::function<bool(const std::string&)>& is_hidden,
                 const undo::Progress& progress);

/// Makes the layers hide each file that the draft has deleted since it was applied, which an
/// overlay that was mounted at that time has not done.
void restore_whiteouts(Draft& draft);

/// Makes the draft hold each `after`, with `before` as what it started from. No command may be
/// running in it.
void write_layers(Draft& draft, const Changes& changes, const undo::Progress& progress = {});

}  // namespace jail::changes::draft
