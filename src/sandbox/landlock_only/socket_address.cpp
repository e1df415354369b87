#include "sandbox/landlock_only/socket_address.h"

#include <sys/un.h>

#include <algorithm>
#include <cstring>

#include "sys/files.h"

namespace jail::sandbox {
namespace {

constexpr std::string_view kMapped{"\0\0\0\0\0\0\0\0\0\0\xff\xff", 12};

template <class T>
RawAddress raw_from(const T& address) {
  RawAddress raw{.size = sizeof address};
  std::memcpy(&raw.storage, &address, sizeof address);
  return raw;
}

template <class T>
T viewed_as(const RawAddress& raw) {
  T address{};
  std::memcpy(&address, &raw.storage, sizeof address);
  return address;
}

}  // namespace

TcpAddress TcpAddress::loopback(bool v4, uint16_t port) {
  TcpAddress address{.port = port};
  if (v4) {
    kMapped.copy(address.bytes.data(), kMapped.size());
    address.bytes[kMapped.size()] = IN_LOOPBACKNET;
  }
  address.bytes.back() = 1;
  return address;
}

bool TcpAddress::is_v4() const { return std::equal(kMapped.begin(), kMapped.end(), bytes.begin()); }

bool TcpAddress::is_any() const {
  return std::all_of(bytes.begin() + (is_v4() ? kMapped.size() : 0), bytes.end(),
                     [](char byte) { return byte == 0; });
}

bool TcpAddress::is_loopback() const {
  return is_v4() ? bytes[kMapped.size()] == IN_LOOPBACKNET : *this == loopback(false, port);
}

RawAddress RawAddress::of(const TcpAddress& address, int family) {
  if (family == AF_INET) {
    sockaddr_in four{.sin_family = AF_INET, .sin_port = htons(address.port)};
    std::memcpy(&four.sin_addr, &address.bytes[kMapped.size()], sizeof four.sin_addr);
    return raw_from(four);
  }
  sockaddr_in6 six{.sin6_family = AF_INET6, .sin6_port = htons(address.port)};
  std::memcpy(&six.sin6_addr, address.bytes.data(), sizeof six.sin6_addr);
  return raw_from(six);
}

RawAddress RawAddress::of_file(int fd) {
  sockaddr_un address{.sun_family = AF_UNIX};
  sys::proc_path(fd).copy(address.sun_path, sizeof address.sun_path - 1);
  return raw_from(address);
}

RawAddress RawAddress::of_socket(int socket) {
  RawAddress raw{.size = sizeof(sockaddr_storage)};
  sys::check(::getsockname(socket, raw.get(), &raw.size), "name a socket");
  return raw;
}

std::optional<TcpAddress> RawAddress::tcp() const {
  TcpAddress address;
  if (family() == AF_INET && size >= sizeof(sockaddr_in)) {
    const auto four = viewed_as<sockaddr_in>(*this);
    address = TcpAddress::loopback(true, ntohs(four.sin_port));
    std::memcpy(&address.bytes[kMapped.size()], &four.sin_addr, sizeof four.sin_addr);
  } else if (family() == AF_INET6 && size >= offsetof(sockaddr_in6, sin6_scope_id)) {
    const auto six = viewed_as<sockaddr_in6>(*this);
    address.port = ntohs(six.sin6_port);
    std::memcpy(address.bytes.data(), &six.sin6_addr, sizeof six.sin6_addr);
  } else {
    return {};
  }
  return address;
}

std::string RawAddress::name() const {
  constexpr size_t kStart = offsetof(sockaddr_un, sun_path);
  if (family() != AF_UNIX || size <= kStart) return "";
  const auto address = viewed_as<sockaddr_un>(*this);
  const std::string all(address.sun_path, std::min(size - kStart, sizeof address.sun_path));
  return all.front() == '\0' ? all : all.substr(0, all.find('\0'));
}

}  // namespace jail::sandbox
