// The result of the tool `changes`. A worker runs it. Paths and content come from a jailed command,
// and the reader is the client, who must not learn what that command could not read.
#pragma once

#include "features/changes/operations/selection.h"
#include "features/tool_server/protocol.h"

namespace jail::tool_server {

/// The list and the patch each take about `max_output` bytes at most.
Json report_changes(const changes::Selection& selection, bool wants_patch, size_t max_output);

}  // namespace jail::tool_server
