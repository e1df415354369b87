#include "net/listening_ports.h"

#include "net/socket_table.h"

namespace jail::net {

std::set<uint16_t> listening_ports(pid_t pid) {
  std::set<uint16_t> ports;
  for (const TcpSocket& listener : tcp_listeners_of(pid)) {
    if (listener.local.serves_loopback()) ports.insert(listener.local.port);
  }
  return ports;
}

}  // namespace jail::net
