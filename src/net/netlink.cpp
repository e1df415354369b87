#include "net/netlink.h"

#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace jail::net::netlink {

std::string attribute(uint16_t type, std::string_view value) {
  const rtattr header{static_cast<uint16_t>(RTA_LENGTH(value.size())), type};
  std::string text = bytes_of(header) + std::string(value);
  text.resize(RTA_ALIGN(text.size()));
  return text;
}

int request(int socket, uint16_t type, uint16_t flags, const std::string& body,
            const std::function<void(std::string_view)>& each) {
  const nlmsghdr sent{.nlmsg_len = static_cast<uint32_t>(NLMSG_LENGTH(body.size())),
                      .nlmsg_type = type,
                      .nlmsg_flags = static_cast<uint16_t>(flags | NLM_F_REQUEST)};
  const std::string message = bytes_of(sent) + body;
  if (::send(socket, message.data(), message.size(), 0) < 0) return errno;
  // The kernel queues each part of the answer during the previous send or recv.
  for (std::array<char, 8192> buffer{};;) {
    const ssize_t size = ::recv(socket, buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (size <= 0) return size < 0 ? errno : EPROTO;
    for (std::string_view rest(buffer.data(), size); !rest.empty();) {
      const auto header = struct_in<nlmsghdr>(rest);
      if (header.nlmsg_len < sizeof header || header.nlmsg_len > rest.size()) return EPROTO;
      const std::string_view payload = rest.substr(sizeof header, header.nlmsg_len - sizeof header);
      if (header.nlmsg_type == NLMSG_ERROR || header.nlmsg_type == NLMSG_DONE)
        return -struct_in<int>(payload);
      if (each) each(payload);
      rest.remove_prefix(std::min<size_t>(NLMSG_ALIGN(header.nlmsg_len), rest.size()));
    }
  }
}

}  // namespace jail::net::netlink
