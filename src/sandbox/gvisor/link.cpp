#include "sandbox/gvisor/link.h"

#include <fcntl.h>

#include <array>

namespace jail::sandbox::gvisor {

void set_nonblocking(int fd) { ::fcntl(fd, F_SETFL, ::fcntl(fd, F_GETFL) | O_NONBLOCK); }

Link::Link(sys::Fd input, sys::Fd output, size_t max_frame_size)
    : input_(std::move(input)), output_(std::move(output)), max_frame_size_(max_frame_size) {
  set_nonblocking(input_.get());
  set_nonblocking(output_.get());
}

void Link::send(const Frame& frame) {
  const std::string bytes = ipc::encode(frame).bytes;
  (held_ ? *held_ : unsent_)
      .append(ipc::encode(static_cast<uint32_t>(bytes.size())).bytes)
      .append(bytes);
}

void Link::release(const Frame& first) {
  const std::string waiting = std::exchange(held_, {}).value_or("");
  send(first);
  unsent_ += waiting;
}

void Link::flush() {
  while (unsent() > 0) {
    const ssize_t count = ::write(output_.get(), unsent_.data() + sent_, unsent());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) break;
    sent_ += count < 0 ? unsent() : count;  // A peer that is gone shows at the other pipe.
  }
  if (sent_ >= unsent()) unsent_.erase(0, std::exchange(sent_, 0));
}

void Link::fill() {
  received_.erase(0, std::exchange(taken_, 0));
  std::array<char, size_t{256} * 1024> buffer;  // NOLINT(*-member-init): read fills it.
  const ssize_t count = ::read(input_.get(), buffer.data(), buffer.size());
  if (count > 0) received_.append(buffer.data(), count);
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) is_open_ = false;
}

std::optional<Frame> Link::next() {
  uint32_t size = 0;
  const std::string_view rest = std::string_view(received_).substr(taken_);
  if (rest.size() < sizeof size) return {};
  std::memcpy(&size, rest.data(), sizeof size);
  if (size > max_frame_size_) ipc::throw_malformed("it is too large");
  if (rest.size() < sizeof size + size) return {};
  taken_ += sizeof size + size;
  return ipc::decode<Frame>({std::string(rest.substr(sizeof size, size))});
}

std::optional<Frame> Link::await() {
  for (flush(); is_open_; flush()) {
    if (auto frame = unsent() == 0 ? next() : std::nullopt) return frame;
    std::array events = {input_event(), output_event()};
    ::poll(events.data(), events.size(), -1);
    fill();
  }
  return {};
}

}  // namespace jail::sandbox::gvisor
