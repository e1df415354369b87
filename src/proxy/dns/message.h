// DNS queries and their answers. It runs in the proxy process, on the command's bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "net/address.h"

namespace jail::proxy {

/// A DNS query with one question (RFC 1035), which is all that a stub resolver sends.
class DnsQuery {
 public:
  enum class Type : uint16_t { a = 1, ptr = 12, aaaa = 28 };
  enum class Status : uint8_t { ok = 0, server_failure = 2, no_such_name = 3 };

  /// Empty if `packet` is anything else.
  static std::optional<DnsQuery> parse(std::string_view packet);

  /// The labels joined by dots, with a dot inside a label as "\.". Not yet to be trusted.
  const std::string& name() const { return name_; }
  Type type() const { return type_; }
  /// The response. It holds `address` if that is of the type asked for.
  std::string answer(Status status,
                     const std::optional<net::Address>& address = std::nullopt) const;

 private:
  uint32_t id_ = 0;
  uint32_t flags_ = 0;
  std::string question_;
  std::string name_;
  Type type_{};
};

}  // namespace jail::proxy
