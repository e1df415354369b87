#include "proxy/extension.h"

#include "net/bounds.h"

namespace jail::proxy {
namespace {

size_t size_within(uint64_t size, size_t limit) {
  if (size > limit) throw body_too_large(limit);
  return size;
}

}  // namespace

void Forwarding::reserve(size_t size) {
  static size_t held_by_all = 0;
  if (!memory) {
    memory.reset(new size_t(0), [](const size_t* share) {
      held_by_all -= *share;
      delete share;
    });
  }
  if (held_by_all - *memory + size > net::kMaxHeldBytes) {
    throw net::Failure(net::Failure::Kind::upstream, "too many large requests at once",
                       "try again");
  }
  held_by_all += size - std::exchange(*memory, size);
}

sys::Task<> Forwarding::hold_body(HttpReader& reader, size_t limit) {
  if (body) co_return;
  reserve(size_within(reader.length().value_or(0), limit));
  co_await reader.invite_body();
  std::string content;
  for (bool last = false; !last;) {
    last = co_await reader.read_some(content);
    // A body in chunks counts as it arrives, or a few small ones would use up all the room.
    reserve(size_within(reader.length().value_or(content.size()), limit));
  }
  if (!reader.length()) {
    reader.head().erase("Transfer-Encoding");
    reader.head().set("Content-Length", std::to_string(content.size()));
  }
  body = std::move(content);
}

}  // namespace jail::proxy
