// Judges changes to git's own files, such as its configuration, most of which are harmless. It runs
// in the supervisor and in subcommands outside the jail. The changed content is untrusted: the
// command wrote it.
#pragma once

#include <optional>
#include <string>

#include "features/changes/guard/ledger.h"
#include "git/config.h"

namespace jail::changes::guard {

/// A configuration's settings; empty if the content is no configuration.

std::optional<git::Settings> settings_in(const Store& store, const Content& content);

/// The part of `changes` to the configuration at `path` that the host may have.
git::Settings harmless_part(const git::Settings& changes, const std::string& path,
                            const Rules& rules, const host::User& user);

/// Narrows a change that is on the host down to what must not stay there: `before` becomes the old
/// content with the harmless part of the change. False if all of it may stay.
bool narrow_to_harm(Change& change, const Ledger& ledger, const Rules& rules, const Inventory& now);

}  // namespace jail::changes::guard
