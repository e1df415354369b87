#include "ipc/codec.h"

#include <fcntl.h>

namespace jail::ipc {

void throw_malformed(std::string_view problem) {
  throw sys::Error("a message between jail's processes is malformed: " + std::string(problem), {},
                   EBADMSG);
}

sys::Fd duplicate(int fd) {
  return sys::own(::fcntl(fd, F_DUPFD_CLOEXEC, 3), "duplicate a file descriptor");
}

namespace detail {

std::string_view Decoder::take_bytes(uint64_t count) {
  if (count > rest_.size()) throw_malformed("it is cut short");
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

size_t Decoder::take_index(size_t choices) {
  const size_t index = take<uint8_t>();
  if (index >= choices) throw_malformed("a choice is out of range");
  return index;
}

sys::Fd Decoder::take_descriptor() {
  if (descriptors_taken_ < message_.descriptors.size()) {
    return std::move(message_.descriptors[descriptors_taken_++]);
  }
  if (!message_.lost_descriptors) throw_malformed("a descriptor is missing");
  return {};
}

void Decoder::finish() const {
  if (!rest_.empty()) throw_malformed("it has surplus bytes");
  if (descriptors_taken_ < message_.descriptors.size())
    throw_malformed("it has surplus descriptors");
}

}  // namespace detail
}  // namespace jail::ipc
