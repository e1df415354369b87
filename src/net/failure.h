// Errors that the command is told about. The supervisor and the proxy process both throw them.
#pragma once

#include <cstdint>
#include <string>

#include "sys/error.h"

namespace jail::net {

/// A failure that the client is told about, in its own protocol. The text is shown inside the jail.
class Failure : public sys::Error {
 public:
  /// The values are HTTP's status codes.
  enum class Kind : uint16_t {
    malformed = 400,
    refused = 403,
    too_slow = 408,
    body_too_large = 413,
    too_large = 431,
    upstream = 502,
  };

  Failure(Kind kind, const std::string& what, std::string fix = {}, int code = 0)
      : Error(what, std::move(fix), code), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// What a client is told of a refusal. `target` is "host:port".
inline Failure blocked(const std::string& target, const std::string& reason, std::string fix = {}) {
  return {Failure::Kind::refused, "blocked " + target + ": " + reason, std::move(fix)};
}

}  // namespace jail::net
