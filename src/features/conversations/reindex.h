// Has the agent add the conversations that have come in to its own index, which may also hold what
// no conversation's file does, such as the names that the user gave. The supervisor runs this. The
// command comes from a trusted profile, and runs in the jail.
#pragma once

#include "features/conversations/settings.h"
#include "supervisor/run_context.h"

namespace jail::conversations {

/// Runs the `reindex` of each, and then calls `ready`. The user is told of a failure.
sys::Task<> reindex(const supervisor::RunContext& context, std::vector<const LogKind*> kinds,
                    sys::Callback ready);

}  // namespace jail::conversations
