#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "features/audit/event.h"

namespace jail::audit {

constexpr int kFormatVersion = 1;

/// The hash chain. A record's `hash` is the SHA-256 of the hash before it, followed by the record's
/// own line up to the comma in front of "hash". Writing and verifying both go through here.
class Chain {
 public:
  /// The next line, with its newline.
  std::string extend(const Fields& event);
  /// Takes the next line, without its newline. Returns what is wrong with it, or "".
  std::string follow(std::string_view line);

  const std::string& head() const { return head_; }
  uint64_t size() const { return size_; }

 private:
  std::string head_;
  uint64_t size_ = 0;
};

}  // namespace jail::audit
