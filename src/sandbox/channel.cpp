#include "sandbox/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "sys/faults.h"
#include "sys/process.h"

namespace jail::sandbox {
namespace {

constexpr size_t kMaxTextSize = 8192;

struct Header {
  Message::Type type;
  int32_t number;
};

/// A message's buffers, laid out as sendmsg and recvmsg want them.
struct Packet {
  Packet(void* text, size_t size) : parts{{{&header, sizeof header}, {text, size}}} {
    envelope.msg_iov = parts.data();
    envelope.msg_iovlen = parts.size();
    envelope.msg_control = control.data();
    envelope.msg_controllen = control.size();
  }

  Header header{};
  std::array<iovec, 2> parts;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr envelope{};
};

/// The event loop makes a descriptor non-blocking, and these calls must wait all the same.
template <class Call>
ssize_t blocking(int fd, short events, Call call) {
  for (;;) {
    const ssize_t result = sys::retry(call);
    if (result >= 0 || errno != EAGAIN) return result;
    pollfd wanted{fd, events, 0};
    ::poll(&wanted, 1, -1);
  }
}

}  // namespace

std::pair<Channel, Channel> Channel::pair() {
  auto [first, second] = sys::make_socket_pair(SOCK_SEQPACKET);
  return {Channel(std::move(first)), Channel(std::move(second))};
}

bool Channel::send(Message::Type type, int number, std::string_view text, int fd) const {
  Packet packet(const_cast<char*>(text.data()), std::min(text.size(), kMaxTextSize));
  packet.header = {type, number};
  if (fd < 0) {
    packet.envelope.msg_controllen = 0;
  } else {
    const cmsghdr rights{CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(packet.control.data(), &rights, sizeof rights);
    std::memcpy(packet.control.data() + CMSG_LEN(0), &fd, sizeof fd);
  }
  const auto write = [&] { return ::sendmsg(fd_.get(), &packet.envelope, MSG_NOSIGNAL); };
  if (blocking(fd_.get(), POLLOUT, write) >= 0) return true;
  // The descriptors that a user has on their way count against the limit on open files.
  if (errno == ETOOMANYREFS) errno = EMFILE;
  sys::throw_if_fault("send a message between jail's processes");  // The peer would wait for ever.
  return false;
}

bool Channel::send_failure(const std::exception& error) const try {
  const auto* known = dynamic_cast<const sys::Error*>(&error);
  return send(Message::Type::failed, known != nullptr ? known->code() : 0,
              std::string(error.what()) + '\0' + (known != nullptr ? known->fix() : ""));
} catch (const sys::Error&) {
  return false;
}

std::optional<Message> Channel::receive() const {
  std::array<char, kMaxTextSize> text;
  Packet packet(text.data(), text.size());
  const auto read = [&] { return ::recvmsg(fd_.get(), &packet.envelope, MSG_CMSG_CLOEXEC); };
  ssize_t size = blocking(fd_.get(), POLLIN, read);
  // A peer that left messages unread is reported once, ahead of what it had sent.
  if (size < 0 && errno == ECONNRESET) size = blocking(fd_.get(), POLLIN, read);
  if (size < 0) sys::throw_if_fault("receive a message between jail's processes");
  if (size <= 0) return {};

  Message message{packet.header.type, packet.header.number};
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&packet.envelope)) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    message.fd.reset(fd);
  }
  if (static_cast<size_t>(size) < sizeof(Header) || (packet.envelope.msg_flags & MSG_TRUNC) != 0) {
    throw sys::Error("the jail's init sent a malformed message");
  }
  message.text.assign(text.data(), size - sizeof(Header));
  return message;
}

Message Channel::expect(Message::Type type) const {
  auto message = receive();
  if (!message || message->type != type) ::_exit(1);
  return std::move(*message);
}

bool Channel::has_input() const {
  pollfd wanted{fd_.get(), POLLIN, 0};
  return ::poll(&wanted, 1, 0) > 0;
}

sys::Error failure_in(const Message& message) {
  const size_t end = message.text.find('\0');
  return sys::Error(message.text.substr(0, end),
                    end == std::string::npos ? "" : message.text.substr(end + 1), message.number);
}

}  // namespace jail::sandbox
