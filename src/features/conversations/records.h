// Reduces a conversation's records to what may go to the user's machine. `jail apply` runs it. A
// jailed command has written them, and an agent that resumes one takes its permissions, its sandbox
// and its directory from there, so only what a profile lists stays.
#pragma once

#include "features/conversations/settings.h"

namespace jail::conversations {

struct PassedRecords {
  std::string lines;
  size_t count = 0;
};

/// `lines` are whole lines of JSON Lines. `id` and `directory` stand for $ID and $DIRECTORY.
PassedRecords filter_records(const LogKind& kind, std::string_view lines, const std::string& id,
                             const std::string& directory);

}  // namespace jail::conversations
