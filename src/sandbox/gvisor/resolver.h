// Passes the guest's DNS queries over UDP to the jail's name server, and its answers back. The
// bridge runs it, and reads none of the bytes.
#pragma once

#include <deque>

#include "sandbox/gvisor/link.h"

namespace jail::sandbox::gvisor {

/// Has a socket for each of the latest clients, which tells whose an answer is.
class ResolverClients {
 public:
  void ask(const frame::Datagram& query);
  void add_events(std::vector<pollfd>& events) const;
  /// Reads the sockets that are ready among `events`.
  std::vector<frame::Datagram> answers(const std::vector<pollfd>& events) const;

 private:
  std::deque<std::pair<std::string, sys::Fd>> clients_;
};

}  // namespace jail::sandbox::gvisor
