// OTLP's JSON encoding of log records and of the collector's answer, in the exporter. The records
// hold text that the command chose, and the answer is not trusted.
#pragma once

#include "features/otlp/protocol.h"

namespace jail::otlp {

/// An ExportLogsServiceRequest. Each record's body is its line of the log, byte for byte, so that
/// the hash chain can be verified from the collector's copy.
std::string encode_logs(const Order& order, const sys::Strings& lines);

/// What an ExportLogsServiceResponse says of records that were rejected, or "".
std::string rejection_in(std::string_view response);

}  // namespace jail::otlp
