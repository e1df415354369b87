// Splits a JSON file, which may have comments, into the fields of mask_syntax.h. It runs in the
// supervisor and in subcommands outside the jail. The text is untrusted.
#pragma once

#include "features/secret_files/mask_syntax.h"

namespace jail::secret_files {

/// A field's key is the names of the objects around it, joined by dots. In an array its last part
/// is
/// "[]", or the option before it, as in "args.--api-key". What is not JSON is one unparsed field.
ParsedFile parse_json_keys(std::string_view text);

}  // namespace jail::secret_files
