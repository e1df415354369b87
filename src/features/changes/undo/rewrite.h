// Plans and makes changes to the host's project, in `jail undo` and `jail apply`. The project is
// untrusted, so no symlink is followed and nothing outside its roots is changed.
#pragma once

#include <string>

#include "features/changes/undo/archive.h"

namespace jail::changes::undo {

struct Rewrite {
  Changes steps;              ///< Each `before` is what the host has now.
  sys::Strings conflicts;     ///< Changed by someone else since, or beneath a link.
  sys::Strings unrecorded;    ///< The content to restore was not kept.
  sys::Strings skipped;       ///< Skipped folders, such as caches.
  sys::Strings repositories;  ///< Left as they are, because of a conflict in them.
};

/// What is at `path` on the host. A file is read only if `known` does not vouch for it.
Item identify(const std::string& path, const Item& known, Loans& loans);

/// Works out how to give the host each `after`, where it still has `before` or if `force`. It
/// changes nothing, and plans nothing outside `roots`.
Rewrite plan_rewrite(const Archive& archive, const sys::Strings& roots, const Changes& wanted,
                     bool force);

/// Saves what the record's changes will replace, and the record, and then makes the changes. Those
/// that could not be made are taken out, and described in the result. If the disk fills up, it
/// takes back what it has done and throws.
sys::Strings carry_out(const Archive& archive, Record& record);

/// The same, for a record that was saved and then cut short.
sys::Strings carry_on(const Archive& archive, Record& record);

}  // namespace jail::changes::undo
