#pragma once

#include <array>
#include <atomic>
#include <string>

namespace jail::test {

/// A file that each sanitized jail maps; see tests/sanitize/hooks.cpp. Init and the proxy have no
/// stderr and cannot open it later, but init inherits the mapping and the proxy makes it as it
/// starts.
struct SanitizerReports {
  static constexpr const char* kPath = "/srv/sanitizer-reports";

  /// Makes the file. Needs root.
  static void prepare();
  /// What has been reported since the last call.
  static std::string take();

  std::atomic<size_t> size;  ///< Of all that was said, which may be more than `text` holds.
  std::array<char, 1 << 18> text;
};

}  // namespace jail::test
