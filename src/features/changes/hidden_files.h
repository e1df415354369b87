// Tells undo, apply and snapshots which of the user's files are hidden now, so that they store no
// copy of one. It runs outside the jail, and makes a plan as a run would. The project is untrusted.
#pragma once

#include <set>
#include <string>

#include "features/changes/undo/archive.h"
#include "host/hidden.h"
#include "policy/policy.h"

namespace jail::changes {

/// The policy of a session that is started like `launch`, which may be empty. If a profile cannot
/// be loaded, only the built-in ones count.
policy::Policy policy_like(const undo::Archive& archive, const undo::Launch& launch);
/// The policy's filesystem.hide, without its exceptions.
host::HideRules hide_rules_of(const undo::Archive& archive, const policy::Policy& policy);

/// The paths that a session started like `launch` cannot read.
std::set<std::string> hidden_from(const undo::Archive& archive, const undo::Launch& launch);

/// Takes out the changes to files that are hidden now and have changed since `before`, because jail
/// would have to store such a file to merge or replace it. Returns their paths. With `force`, it
/// throws if there are any.
sys::Strings take_hidden(const undo::Archive& archive, const undo::Launch& launch,
                         undo::Changes& changes, bool force);

}  // namespace jail::changes
