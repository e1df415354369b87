// The feature that sends the audit log to an OpenTelemetry collector; see docs/formats.md. Its row
// is read by the supervisor and the subcommands, and it takes no input itself.
#pragma once

#include "feature_table.h"

namespace jail::otlp {

extern const Feature kFeature;

}  // namespace jail::otlp
