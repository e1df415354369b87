// The exporter: a process that follows a run's log and sends it to the collector in batches. The
// log's file is its only queue, so it holds one batch in memory however long the collector is down.
// It is not confined, as it has to resolve and connect, and it holds no secret but the collector's
// token. The collector's answers are not trusted.
#pragma once

#include "cli/commands.h"

namespace jail::otlp {

/// Its standard input is the channel of protocol.h.
int run_exporter(const cli::Call& call);

}  // namespace jail::otlp
