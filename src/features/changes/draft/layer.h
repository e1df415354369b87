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

/// Creates the draft's layers. If the draft is a copy, they get all of the host's files, but those
/// for which `is_hidden` is true are left empty.
void make_layers(Draft& draft, const std::function<bool(const std::string&)>& is_hidden,
                 const undo::Progress& progress);

/// Makes the draft hold each `after`, with `before` as what it started from. No command may be
/// running in it.
void write_layers(Draft& draft, const Changes& changes, const undo::Progress& progress = {});

}  // namespace jail::changes::draft
