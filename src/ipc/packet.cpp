#include "ipc/packet.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "sys/faults.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::ipc {
namespace {

// The first byte of a packet says where the message is: after that byte, or in the first
// descriptor.
constexpr char kInPacket = 'p';
constexpr char kInMemfd = 'm';

constexpr int kSeals = F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW;
constexpr const char* kPacketName = "a message between jail's processes";

struct alignas(cmsghdr) ControlBuffer {
  std::array<char, CMSG_SPACE((kMaxDescriptors + 1) * sizeof(int))> bytes{};
};

sys::Fd write_sealed(std::string_view bytes) {
  sys::Fd file =
      sys::own(::memfd_create("message", MFD_CLOEXEC | MFD_ALLOW_SEALING), "make", kPacketName);
  sys::write_all(file.get(), bytes, kPacketName);
  sys::check(::fcntl(file.get(), F_ADD_SEALS, kSeals), "seal", kPacketName);
  return file;
}

/// Only a file in memory has seals, so the read cannot block and the size cannot change.
std::string read_sealed(int file, size_t max_size) {
  const int seals = ::fcntl(file, F_GET_SEALS);
  if (seals < 0 || (seals & kSeals) != kSeals) throw_malformed("its file is not sealed");
  const auto size =
      static_cast<size_t>(sys::check(::lseek(file, 0, SEEK_END), "read", kPacketName));
  if (size > max_size) throw_malformed("it is too large");
  std::string bytes(size, '\0');
  const ssize_t count = sys::check(::pread(file, bytes.data(), size, 0), "read", kPacketName);
  if (static_cast<size_t>(count) != size) throw_malformed("it is cut short");
  return bytes;
}

ssize_t send_with_rights(int socket, std::string& packet, const std::vector<int>& descriptors) {
  constexpr int kFlags = MSG_DONTWAIT | MSG_NOSIGNAL;
  if (descriptors.empty()) return ::send(socket, packet.data(), packet.size(), kFlags);
  const size_t size = descriptors.size() * sizeof(int);
  const cmsghdr rights{CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS};
  ControlBuffer control;
  std::memcpy(control.bytes.data(), &rights, sizeof rights);
  std::memcpy(control.bytes.data() + CMSG_LEN(0), descriptors.data(), size);
  iovec part{packet.data(), packet.size()};
  const msghdr header{.msg_iov = &part,
                      .msg_iovlen = 1,
                      .msg_control = control.bytes.data(),
                      .msg_controllen = CMSG_SPACE(size)};
  return ::sendmsg(socket, &header, kFlags);
}

std::vector<sys::Fd> take_rights(msghdr& header) {
  std::vector<sys::Fd> descriptors;
  for (cmsghdr* part = CMSG_FIRSTHDR(&header); part != nullptr; part = CMSG_NXTHDR(&header, part)) {
    if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS) continue;
    for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len; at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
      descriptors.emplace_back(fd);
    }
  }
  return descriptors;
}

Transfer failed_transfer(std::string_view action) {
  if (errno == EAGAIN) return Transfer::would_block;
  if (errno == ETOOMANYREFS || errno == EMSGSIZE) sys::throw_errno(action, kPacketName);
  sys::throw_if_fault(action, kPacketName);
  return Transfer::peer_gone;
}

}  // namespace

Transfer send_packet(int socket, const Encoded& message) {
  if (message.bytes.size() > kMaxMessageSize || message.descriptors.size() > kMaxDescriptors) {
    throw sys::Error(sys::format("{} has over {} MiB or {} descriptors", kPacketName,
                                 kMaxMessageSize >> 20, kMaxDescriptors),
                     {}, EMSGSIZE);
  }
  if (message.bytes.size() <= kMaxInlineSize) {
    std::string packet = kInPacket + message.bytes;
    if (send_with_rights(socket, packet, message.descriptors) >= 0) return Transfer::done;
    // The machine's socket buffers may be smaller than usual.
    if (errno != EMSGSIZE) return failed_transfer("send");
  }
  const sys::Fd file = write_sealed(message.bytes);
  std::vector<int> descriptors = message.descriptors;
  descriptors.insert(descriptors.begin(), file.get());
  std::string packet(1, kInMemfd);
  if (send_with_rights(socket, packet, descriptors) >= 0) return Transfer::done;
  return failed_transfer("send");
}

Transfer receive_packet(int socket, size_t max_size, Received& message) {
  // On the stack, the probes of -fstack-clash-protection would fault in each of its pages.
  using Buffer = std::array<char, kMaxInlineSize + 1>;
  const auto buffer = std::make_unique_for_overwrite<Buffer>();
  Buffer& packet = *buffer;
  ControlBuffer control;
  iovec part{packet.data(), packet.size()};
  msghdr header{.msg_iov = &part,
                .msg_iovlen = 1,
                .msg_control = control.bytes.data(),
                .msg_controllen = control.bytes.size()};
  const auto receive = [&] { return ::recvmsg(socket, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC); };
  ssize_t size = receive();
  // A peer that left messages unread is reported once, ahead of what it had sent.
  if (size < 0 && errno == ECONNRESET) size = receive();
  if (size < 0) return failed_transfer("receive");
  message = {.descriptors = take_rights(header),
             .lost_descriptors = (header.msg_flags & MSG_CTRUNC) != 0};
  if (size == 0) return Transfer::peer_gone;

  if (packet[0] == kInPacket) {
    const auto length = static_cast<size_t>(size - 1);
    if ((header.msg_flags & MSG_TRUNC) != 0 || length > max_size)
      throw_malformed("it is too large");
    message.bytes.assign(packet.data() + 1, length);
    return Transfer::done;
  }
  if (message.descriptors.empty() && message.lost_descriptors) {
    errno = EMFILE;
    sys::throw_errno("receive", kPacketName);
  }
  if (packet[0] != kInMemfd || size != 1 || message.descriptors.empty()) {
    throw_malformed("its packet is of no known kind");
  }
  message.bytes = read_sealed(message.descriptors.front().get(), max_size);
  message.descriptors.erase(message.descriptors.begin());
  return Transfer::done;
}

}  // namespace jail::ipc
