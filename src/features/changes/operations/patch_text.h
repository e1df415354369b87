// The encodings within a git patch: hunks, binary literals and quoted names. The caller's process
// runs it, and no input is trusted.
#pragma once

#include <string>
#include <string_view>

namespace jail::changes {

/// The hunks of a unified diff, with three lines of context and the bytes as they are.
std::string unified_hunks(std::string_view before, std::string_view after);

/// Escapes all that is not printable, but for newlines and tabs. With `keeps_crlf`, a carriage
/// return before a newline stays too, as it hides nothing.
std::string escape_lines(std::string_view text, bool keeps_crlf);

/// One half of a "GIT binary patch": all of `content`, deflated and in base 85.
std::string binary_literal(std::string_view content);

/// `name`, in git's C-style quotes if it needs them.
std::string quote_name(const std::string& name);

}  // namespace jail::changes
