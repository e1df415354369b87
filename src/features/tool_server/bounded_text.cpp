#include "features/tool_server/bounded_text.h"

#include <algorithm>

#include "sys/format.h"

namespace jail::tool_server {

void BoundedText::add(std::string_view bytes) {
  total_ += bytes.size();
  const size_t room = std::min(limit_ / 2 - head_.size(), bytes.size());
  head_ += bytes.substr(0, room);
  tail_ += bytes.substr(room);
  if (tail_.size() > 2 * limit_) tail_.erase(0, tail_.size() - limit_);
}

std::string BoundedText::text() const {
  if (!is_cut()) return head_ + tail_;
  // Neither cut may fall inside a UTF-8 character.
  const auto is_continuation = [](char c) { return (c & 0xc0) == 0x80; };
  std::string_view head = head_;
  std::string_view tail = std::string_view(tail_).substr(tail_.size() - (limit_ - head.size()));
  for (int i = 0; i < 3 && !head.empty() && is_continuation(head.back()); ++i)
    head.remove_suffix(1);
  if (!head.empty() && (head.back() & 0xc0) == 0xc0) head.remove_suffix(1);
  for (int i = 0; i < 3 && !tail.empty() && is_continuation(tail.front()); ++i)
    tail.remove_prefix(1);
  return sys::format("{}\n[jail: {} bytes were cut here]\n{}", head,
                     total_ - head.size() - tail.size(), tail);
}

}  // namespace jail::tool_server
