// The profile keys that name the collector and its token. The supervisor runs this while it loads
// profiles, which may come from an untrusted project.
#pragma once

#include <map>

#include "features/credentials/settings.h"

namespace jail::otlp {

struct Url {
  /// Throws sys::Error.
  static Url parse(const std::string& text);

  policy::Endpoint endpoint;
  bool is_https;
  std::string path;
};

struct Collector {
  policy::Sourced<std::string> url;                ///< "" for none.
  policy::Sourced<credentials::Credential> token;  ///< Its `from` is empty for none.
  /// By key, what gives another jail, such as a service's, the same collector.
  std::map<std::string, policy::Value> values;
};

std::span<const policy::Key> keys();

}  // namespace jail::otlp
