// The hash chain that links the records of an audit log. The supervisor extends it, and `jail log`
// verifies it. The lines that are verified are untrusted: the file may have been edited.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "features/audit/event.h"

namespace jail::audit {

constexpr int kFormatVersion = 1;

/// A record's `hash` is the SHA-256 of the previous record's hash, followed by the record's own
/// line up to the comma in front of "hash".
class Chain {
 public:
  /// Adds `event` to the chain, and returns its line, with the newline.
  std::string extend(const Fields& event);
  /// Verifies the next line, which is given without its newline. Returns what is wrong with it, or
  /// "".
  std::string follow(std::string_view line);

  const std::string& head() const { return head_; }
  uint64_t size() const { return size_; }

 private:
  std::string head_;
  uint64_t size_ = 0;
};

}  // namespace jail::audit
