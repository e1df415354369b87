// String formatting with fmt, for every process. It escapes nothing: pass untrusted text through
// sys::printable() before it is shown.
#pragma once

#include <fmt/core.h>

#include <string>

namespace jail::sys {

std::string vformat(fmt::string_view pattern, fmt::format_args args);

/// fmt::format, with fmt's formatting engine compiled once rather than in every file.
template <class... Args>
std::string format(fmt::format_string<const Args&...> pattern, const Args&... args) {
#if FMT_VERSION >= 100000
  return sys::vformat(pattern.get(), fmt::make_format_args(args...));
#else
  return sys::vformat(pattern, fmt::make_format_args(args...));
#endif
}

}  // namespace jail::sys
