#pragma once

#include <functional>

#include "features/changes/draft/draft.h"

/// A draft's files as the kernel's overlay keeps them, where a device node stands for a deletion.
namespace jail::changes::draft {

/// Marks a folder that was deleted and made anew, so that nothing of the host's shows in it.
constexpr const char* kOpaque = "user.overlay.opaque";

/// What State::known should be now.
Changes read_layers(const Draft& draft);

/// Makes the draft's layers. Those of a copy get all of the host's files, without the content of
/// what `is_hidden`.
void make_layers(Draft& draft, const std::function<bool(const std::string&)>& is_hidden,
                 const undo::Progress& progress);

/// Makes the draft hold each `after`, with `before` as what it started from. No command may be
/// running in it.
void write_layers(Draft& draft, const Changes& changes, const undo::Progress& progress = {});

}  // namespace jail::changes::draft
