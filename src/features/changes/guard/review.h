// Applies or discards the changes that the guard has held for review. It runs outside the jail, in
// subcommands such as `jail apply` and `jail discard`. A held change is the command's untrusted
// content, which reaches the host only when the user asks for it.
#pragma once

#include <string>
#include <vector>

#include "features/changes/guard/ledger.h"

namespace jail::changes::guard {

/// For git's configuration, the keys that the change sets or unsets.
sys::Strings keys_of(const Change& change, const Store& store);

/// Gives the host one held change. Unless `force`, throws if the host's file has changed since.
void apply(const Change& change, const Ledger& ledger, bool force);

/// The user has changed these on the host, so a run that is still going must not take them for
/// planted.
void accept_on_host(const Ledger& ledger, const sys::Strings& paths);

/// Takes changes out of the record, once they are applied or are not wanted.
void release(const Ledger& ledger, const std::string& session, const std::vector<Change>& changes);

}  // namespace jail::changes::guard
