// Finds the words in instructions and scripts that may name other files. It looks at no disk. The
// process that makes the plan calls it, on text that may come from an untrusted project. The time
// taken is linear in the text's length.
#pragma once

#include <set>
#include <string>

#include "sys/text.h"

namespace jail::references {

/// The PATH of each "@PATH" in Markdown, outside code spans and fenced blocks.
sys::Strings imports_in(std::string_view markdown);

/// The words of a script in any language that could be paths or modules, outside lines that are
/// comments. "$HOME/x" gives "~/x". A path from any other variable or from a substitution, as in
/// "$DIR/x", gives "./x", since that is how scripts name the files beside them.
std::set<std::string> names_in_script(std::string_view script);

}  // namespace jail::references
