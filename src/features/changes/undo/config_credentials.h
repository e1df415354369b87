// Keeps the passwords and tokens in git's configuration out of jail's state. Undo, drafts and
// snapshots know such a file only without them, and a change is made to it key by key. It runs in
// the supervisor and in subcommands outside the jail. The files are untrusted.
#pragma once

#include <optional>
#include <string>

#include "sys/fd.h"

namespace jail::changes::undo {

/// The text of a git configuration, as it may be stored.
std::string config_to_keep(const std::string& text);

/// That text for the open `file` at `path`. Empty unless it is a configuration with credentials.
std::optional<std::string> read_to_keep(const std::string& path, int file);
/// `file`, or else a file in memory with that text.
sys::Fd open_to_keep(const std::string& path, sys::Fd file);

/// What has to be written for `path` to hold `content`, and to keep the credentials that it has
/// now. Empty if it has none.
sys::Fd with_present_credentials(const std::string& path, int content);

}  // namespace jail::changes::undo
