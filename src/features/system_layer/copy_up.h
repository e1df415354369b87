// Makes the host's files writable for root. overlayfs cannot copy up a file whose owner is not
// mapped, so before root opens one for writing, renames it or links to it, sudo's leader replaces
// it with a copy. The leader is confined as root is, so a call whose arguments change gains
// nothing.
#pragma once

#include "sandbox/seccomp.h"
#include "sandbox/seccomp_notify.h"

namespace jail::system_layer {

/// The seccomp filter that reports those calls.
sandbox::Filter copy_up_filter();

/// Receives one call, and answers it. Notices go to the descriptor `errors`.
void answer_root_call(int listener, int errors);

}  // namespace jail::system_layer
