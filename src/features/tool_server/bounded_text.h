// Keeps the start and the end of a text of any length. The server and its workers use it for what a
// jailed command has written, which is not trusted.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace jail::tool_server {

class BoundedText {
 public:
  explicit BoundedText(size_t limit) : limit_(limit) {}

  void add(std::string_view bytes);
  bool is_cut() const { return total_ > limit_; }
  /// At most `limit` of the bytes. If some are missing, a line in their place says how many.
  std::string text() const;

 private:
  size_t limit_;
  uint64_t total_ = 0;
  std::string head_;
  std::string tail_;
};

}  // namespace jail::tool_server
