// Passes the docker client's connections on to podman, and adds jail's advice to the output of a
// container that could not write. The relay runs it. Both sides are hostile, and it only searches
// their bytes for fixed phrases.
#pragma once

#include <set>

#include "features/containers/port_mirror.h"
#include "features/containers/protocol.h"

namespace jail::containers {

/// Binds kApiSocket in the engine's root.
sys::Fd listen_for_podman();

class ApiRelay {
 public:
  ApiRelay(sys::Loop& loop, sys::Fd listener, PortMirror& ports,
           const EngineChannel::Peer& supervisor);

 private:
  sys::Task<> serve(sys::Fd connection);
  sys::Task<> copy_answers(net::Socket& podman, net::Socket& client, bool attaches);

  sys::Loop& loop_;
  PortMirror& ports_;
  const EngineChannel::Peer& supervisor_;
  std::set<Trouble> reported_;
  net::Relay relay_;
  sys::TaskGroup tasks_;
  net::Listener listener_;
};

}  // namespace jail::containers
