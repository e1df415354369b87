// Records the file and line, or the option, that each setting came from, for errors and `jail
// explain`. Any process may use this. It parses no input.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jail::policy {

/// Where a setting was written: a line of a profile, or an option.
struct Origin {
  std::string source;  ///< A file's path, "built-in claude", or an option such as "--allow".
  unsigned line = 0;
  unsigned column = 0;

  /// "SOURCE:LINE", or SOURCE alone.
  std::string str() const;
  /// Throws "SOURCE:LINE:COLUMN: PROBLEM".
  [[noreturn]] void fail(std::string_view problem, std::string fix = {}) const;
};

template <class T>
struct Sourced {
  T value{};
  Origin origin;
};

template <class T>
using List = std::vector<Sourced<T>>;

template <class T>
std::vector<T> without_origins(const List<T>& list) {
  std::vector<T> values;
  for (const auto& entry : list) values.push_back(entry.value);
  return values;
}

}  // namespace jail::policy
