// Applies the changes that the guard has held for review. It runs outside the jail, in `jail
// apply`. A held change is the command's untrusted content, which reaches the host only when the
// user asks for it.
#pragma once

#include <string>
#include <vector>

#include "features/changes/guard/ledger.h"

namespace jail::changes::guard {

/// For git's configuration, the keys that the change sets or unsets. For a masked file, the
/// secret values that it drops.
sys::Strings keys_of(const Change& change, const Store& store);

/// Gives the host one held change. Unless `force`, throws if the host's file has changed since.
void apply(const Change& change, const Ledger& ledger, bool force);

}  // namespace jail::changes::guard
