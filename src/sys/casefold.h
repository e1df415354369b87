// Compares file names as a filesystem that ignores case does. Any process may use it, on any bytes.
#pragma once

#include <string>
#include <string_view>

namespace jail::sys {

/// `text` in a form that is the same for all spellings which such a filesystem takes for one name:
/// case-folded, decomposed, and without the code points that Unicode says to ignore.
std::string casefold(std::string_view text);

}  // namespace jail::sys
