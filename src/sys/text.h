// String helpers, for any process. All of them accept untrusted bytes, and printable() is what
// makes such bytes safe to show.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jail::sys {

using Strings = std::vector<std::string>;

/// The non-empty pieces of `text` between separators.
Strings split(std::string_view text, char separator);
std::string join(const Strings& pieces, std::string_view separator);
std::string_view trim(std::string_view text);
/// Converts ASCII letters only, whatever the locale.
std::string lower(std::string_view text);
bool contains(const Strings& list, std::string_view item);

/// Makes untrusted bytes safe to show on one line: control characters, characters that reorder
/// text and bytes that are not UTF-8 become escapes such as \x1b. Applying it twice is harmless.
std::string printable(std::string_view text);

/// `word`, quoted for a POSIX shell if it needs to be.
std::string shell_quote(std::string_view word);

/// The candidate that `word` is most likely a misspelling of, or "" if none is close.
std::string nearest(std::string_view word, const Strings& candidates);

}  // namespace jail::sys
