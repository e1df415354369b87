// Replaces the AWS Signature Version 4 in a request's Authorization header with one by the real
// key. It runs in the proxy process, and the request is not trusted.
#pragma once

#include <optional>
#include <string>

#include "policy/request.h"
#include "proxy/http/head.h"

namespace jail::credentials::sigv4 {

struct Key {
  std::string id;
  std::string secret;
  std::string session_token;
};

/// What a client's own signature says.
struct Claim {
  /// Empty unless `head` is signed in this way.
  static std::optional<Claim> of(const proxy::HttpHead& head);

  std::string key_id;
  std::string day;
  std::string region;
  std::string service;
  sys::Strings headers;
};

/// Whether `services` has the claimed service, or the one action that the request asks of it.
bool is_listed(const sys::Strings& services, const Claim& claim, const proxy::HttpHead& head,
               const policy::Request& request, std::string_view body);

/// Replaces the signature with one by `key`, over the same headers. Throws a Failure.
void sign(proxy::HttpHead& head, const policy::Request& request, Claim claim, const Key& key,
          const std::string& payload_hash);

}  // namespace jail::credentials::sigv4
