// Makes the jail's loopback and the engine's look like one. Each TCP port that listens in one
// network is opened in the other, and the engine's DNS queries go to the jail's resolver. The relay
// runs it, and parses none of the bytes.
#pragma once

#include <map>
#include <memory>

#include "features/containers/netlink.h"
#include "net/listener.h"
#include "net/relay.h"

namespace jail::containers {

class PortMirror {
 public:
  /// This process is in the jail's network, and `engine` makes sockets in the engine's.
  PortMirror(sys::Loop& loop, net::SocketSource engine);

  /// Catches up with the ports that have opened or closed. It also does that by itself, ten times
  /// a second.
  void update();

 private:
  struct Copy {
    std::unique_ptr<net::Listener> listener;
    ino_t inode;
  };
  struct Side {
    net::SocketSource sockets;
    sys::Fd diag;
    std::vector<net::Address> addresses;  ///< Where it opens the other side's ports.
    std::map<uint16_t, std::vector<Copy>> copies;
  };

  void mirror(const Side& from, Side& to);
  sys::Task<> forward(sys::Fd connection, const Side& side, net::Address address, uint16_t port);
  sys::Task<> serve_queries();
  sys::Task<> forward_query(std::string query, sockaddr_in client);

  sys::Loop& loop_;
  Side jail_;
  Side engine_;
  sys::Fd name_server_;
  sys::Timer timer_;
  net::Relay relay_;
  sys::TaskGroup tasks_;
};

}  // namespace jail::containers
