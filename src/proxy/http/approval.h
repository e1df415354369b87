// Holds a request until the user has seen it and said yes. It runs in the proxy process. The whole
// request is the command's, so all that the question quotes is cut short and escaped.
#pragma once

#include "proxy/extension.h"

namespace jail::proxy {

/// The largest body that can wait for an answer.
constexpr size_t kMaxApprovedBody = size_t{32} << 20;

/// Reads the body into `forwarding` first, so that what is sent is what the user saw. Throws a
/// net::Failure unless the answer is yes.
sys::Task<> await_approval(const OutgoingRequest& request, Forwarding& forwarding);

}  // namespace jail::proxy
