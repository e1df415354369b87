// Recognises the text form of a UUID, in any process. The text may be untrusted.
#pragma once

#include <cctype>
#include <cstdint>
#include <string_view>

namespace jail::sys {

constexpr size_t kUuidSize = 36;

inline bool is_uuid(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_dash = at == 8 || at == 13 || at == 18 || at == 23;
    if (is_dash ? text[at] != '-' : std::isxdigit(static_cast<uint8_t>(text[at])) == 0)
      return false;
  }
  return text.size() == kUuidSize;
}

}  // namespace jail::sys
