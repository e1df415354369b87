// Decides on one request to git-receive-pack, before any of it is sent. It runs in the proxy
// process, on the command's bytes. The server applies an update only if the ref still has the old
// id that the command names, so that id need not be checked here.
#pragma once

#include "features/pushes/rules.h"
#include "proxy/extension.h"

namespace jail::pushes {

/// If the push may go, its body is left for the proxy to stream. If not, `forwarding` gets the
/// report that refuses each of its refs. Throws a net::Failure.
sys::Task<> check_push(sys::Loop& loop, const std::vector<const RuleSet*>& sets,
                       const proxy::OutgoingRequest& request, proxy::Forwarding& forwarding);

}  // namespace jail::pushes
