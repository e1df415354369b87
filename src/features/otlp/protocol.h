// The messages between the supervisor and the exporter, a process that follows the log's file and
// sends it to the collector. The supervisor shuts its side down once the log is complete.
#pragma once

#include "ipc/channel.h"
#include "net/proxy_protocol.h"

namespace jail::otlp {

constexpr const char* kExporterSubcommand = "__otlp";

/// The supervisor's one message.
struct Order {
  std::string url;
  std::string authorization;  ///< The header's value, or "".
  std::optional<net::CompanyProxy> company;
  sys::Strings authorities;  ///< Each as DER.
  std::string log;           ///< The file's path.
  std::string session;
  std::string user;
  bool is_required = false;  ///< The exporter ends at the first record that it cannot deliver.
};

/// The exporter sends one after each batch, and one at its end.
struct Progress {
  /// Why a record has not been delivered, if any. It may quote the collector.
  std::string problem;
  bool is_last = false;
};

using ExporterChannel = ipc::Channel<Order, Progress>;

}  // namespace jail::otlp
