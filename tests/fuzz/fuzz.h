// What the fuzz targets share. OpenSSL and libidn2 are called, but are not instrumented.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sys/error.h"
#include "sys/fd.h"
#include "sys/text.h"

namespace jail::fuzz {

using namespace std::string_literals;
using Pieces = std::vector<std::string_view>;

/// Defining one at namespace scope adds it to jail-fuzz.
struct Target {
  /// True if the parser took the input. The first seed must be taken, so that no target can end up
  /// testing a refusal and nothing else.
  using Function = bool (*)(std::string_view input);

  /// An input that once failed stays among the `seeds`.
  Target(const char* name, Function function, sys::Strings seeds);
};

[[noreturn]] void broken(const char* property, const char* file, int line);
#define HOLDS(...) ((__VA_ARGS__) ? void() : ::jail::fuzz::broken(#__VA_ARGS__, __FILE__, __LINE__))

/// `input` as reads might deliver it. Where it is cut depends on its bytes alone.
Pieces pieces_of(std::string_view input);
/// What is before and after the first `separator`.
std::pair<std::string_view, std::string_view> cut(std::string_view input, char separator);
bool has(std::string_view text, std::string_view part);
/// A file in memory, to be read from its start.
sys::Fd file_with(std::string_view content);
/// Writes the one file that this process has on disk, and returns its real path.
const std::string& path_with(std::string_view content);

/// Empty if `parse` throws sys::Error. Any other exception is a finding.
template <class Parse>
auto attempt(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const sys::Error&) {
    return std::nullopt;
  }
}

}  // namespace jail::fuzz
