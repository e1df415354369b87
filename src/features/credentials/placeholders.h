#pragma once

#include "policy/policy.h"

/// What the two halves of the broker's part agree on: the one before the clone and the one after.
namespace jail::credentials {

// In policy::kRunFolder.
constexpr const char* kAllAuthorities = "ca-bundle.pem";
constexpr const char* kAddedAuthorities = "ca.pem";
constexpr const char* kJavaAuthorities = "ca-bundle.jks";
constexpr const char* kWgetSettings = "wgetrc";

constexpr const char* kAwsKeyId = "AKIAJAILPLACEHOLDER0";

inline bool needs_broker(const policy::Policy& policy) {
  return !policy.broker.credentials.empty() || !policy.broker.logins.empty() ||
         !policy.network.rules.empty();
}

}  // namespace jail::credentials
