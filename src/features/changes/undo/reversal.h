// Works out what a path should become when one change to it is taken back and other people's stay.
// It runs in the supervisor and in `jail undo`. The contents are untrusted, and are only compared.
#pragma once

#include <optional>

#include "features/changes/undo/archive.h"

namespace jail::changes::undo {

/// `now` without the change from `before` to `after`. Merged content is added to the store. Empty
/// if someone else's change conflicts with that one.
std::optional<Item> without_change(const Objects& objects, const std::string& path,
                                   const Item& before, const Item& after, const Item& now);

/// A record does not store all that a run has added or renamed. This points those items at the
/// host's files that still have their content.
void locate_contents(Changes& changes);

/// Fits the reversed changes of a record to the host. Where a file has changed since, and only the
/// record's hunks can be reversed, the change then leads from the host's file to that result.
void fit_to_host(const Archive& archive, Changes& wanted);

}  // namespace jail::changes::undo
