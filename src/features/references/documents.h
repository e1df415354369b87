// Follows the values in one parsed settings file: the paths, commands and URLs at the keys that a
// source lists. The process that makes the plan runs it. The document is untrusted if its Cause has
// a doubt.
#pragma once

#include "features/references/command_files.h"
#include "features/references/settings.h"
#include "host/document.h"

namespace jail::references {

/// `folder` is where the document's relative paths start.
void follow_document(Follower& follower, const host::Json& document, const Source& source,
                     const Word& folder, const Cause& cause);

/// What stands for the "*" of `form` in `text`, or `text` itself if it does not have that form.
std::string without_form(const std::string& text, const std::string& form);

/// Follows the commands in those files of a plugin's `folder` that `rule.restricts_with` names.
void follow_hooks_in(Follower& follower, const Word& folder, const Rule& rule, const Source& source,
                     const Cause& cause);

}  // namespace jail::references
