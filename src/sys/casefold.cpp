#include "sys/casefold.h"

#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "sys/text.h"

namespace jail::sys {

std::string casefold(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return lower(text);
  size_t size = 0;
  const std::unique_ptr<uint8_t, decltype(&std::free)> folded(
      ::u8_casefold(reinterpret_cast<const uint8_t*>(text.data()), text.size(), nullptr,
                    UNINORM_NFD, nullptr, &size),
      std::free);
  if (!folded) throw std::bad_alloc();
  std::string result;
  for (size_t at = 0; at < size;) {
    ucs4_t letter = 0;
    const auto length = static_cast<size_t>(::u8_mbtouc(&letter, folded.get() + at, size - at));
    if (!::uc_is_property_default_ignorable_code_point(letter))
      result.append(reinterpret_cast<const char*>(folded.get() + at), length);
    at += length;
  }
  return result;
}

}  // namespace jail::sys
