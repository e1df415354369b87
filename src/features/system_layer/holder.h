// The holder: a process that keeps a layer mounted in a user and a mount namespace of its own. Each
// run has one. Two overlays on one upper layer would not see each other's writes, so a holder joins
// the namespaces of another run's if there is one. The supervisor starts it by exec, and the two
// trust each other. It reads no file of the layer's.
#pragma once

#include <variant>

#include "features/system_layer/layout.h"
#include "ipc/channel.h"

namespace jail::system_layer {

constexpr const char* kHolderSubcommand = "__hold-system";

struct HolderOrder {
  struct Mount {
    std::string name;    ///< The part's plan::flat_name().
    sys::Strings lower;  ///< The overlay's lower layers, from the top; none for a plain folder.
  };
  std::string generation;
  std::string socket;
  std::vector<Mount> mounts;
};
struct HolderReady {};

/// The supervisor's end. When it is closed, the holder syncs the layer and exits.
using HolderChannel = ipc::Channel<HolderOrder, std::variant<HolderReady, sys::Error>>;

/// The holder's main function. Its standard input is the channel.
int hold_system();

}  // namespace jail::system_layer
