// The bridge: the jail's pid 1 on the host's kernel, for `--isolation gvisor`. It builds the root
// as any init does, starts runsc in it, confines itself, and then relays between the supervisor and
// the link. It trusts the supervisor's orders, and nothing that comes over the link.
#pragma once

#include "sandbox/gvisor/runsc.h"

namespace jail::sandbox::gvisor {

/// The answer to a bridge_order::Save.
using SaveChannel = ipc::Channel<std::variant<sys::Error, sys::Fd>, bool>;

namespace bridge_order {

/// Starts gVisor while the supervisor gets ready. Without it, the bridge waits for the first order
/// to the guest's init. This and the next two count only before that order.
struct Boot {};
struct LimitProcesses {
  uint64_t count;
};
struct Restore {
  sys::Fd image;
};
struct Save {
  sys::Fd answer;  ///< A SaveChannel.
};

}  // namespace bridge_order

using BridgeOrder = std::variant<bridge_order::Boot, bridge_order::LimitProcesses,
                                 bridge_order::Restore, bridge_order::Save>;
/// For the orders that no other init takes. Nothing comes back on it. The bridge gets its end in
/// an order::Enter, straight after order::Build.
using BridgeChannel = ipc::Channel<BridgeOrder, bool>;

/// Init calls it once it has built the root, and while it has its capabilities.
[[noreturn]] void run_bridge(const plan::LaunchSpec& spec, const Inheritance& inherited,
                             const InitChannel& control, const SocketChannel::Peer& sockets);

/// What the bridge has when the sandbox runs.
struct BridgeParts {
  const InitChannel& control;
  const SocketChannel::Peer& sockets;
  const BridgeChannel::Peer& orders;
  const Runsc& runsc;
  frame::Launch launch;
  bool is_copy = false;  ///< The sandbox was restored, so its command runs already.
  sys::Fd terminal;      ///< The slave side of the supervisor's PTY, if there is one.
  std::vector<sys::Fd> streams;
  /// The Unix sockets that the command may reach, each with an O_PATH descriptor of the host's.
  std::map<Endpoint, sys::Fd> unix_sockets;
  sys::Fd activity;  ///< Usage::kActivityFile.
};

/// Relays until the command has ended, and reports that.
void relay_for_supervisor(BridgeParts parts, Link link);

}  // namespace jail::sandbox::gvisor
