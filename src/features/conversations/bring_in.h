// Copies the project's memory and conversations from the user's machine into the private home, with
// their secrets masked. The supervisor runs it before the command starts. The user's files are
// trusted to say which project they are of; the private home is not trusted.
#pragma once

#include "features/conversations/folders.h"
#include "supervisor/run_context.h"

namespace jail::conversations {

/// Whether the command line asks the agent to continue a conversation.
bool asks_to_resume(const plan::PartialPlan& plan);

/// Both copy only what has changed since the last start, and never replace what a command has
/// written. They return a line for each thing that was left out.
sys::Strings bring_in_memory(const supervisor::RunContext& context, const Folders& folders);
/// `changed` gets each kind of which something has come in.
sys::Strings bring_in_conversations(const supervisor::RunContext& context, const Folders& folders,
                                    std::vector<const LogKind*>& changed);

}  // namespace jail::conversations
