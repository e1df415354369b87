#pragma once

#include "features/credentials/settings.h"
#include "plan/plan.h"

/// What the two halves of the broker's part agree on: the one before the clone and the one after.
namespace jail::credentials {

// In policy::kRunFolder.
constexpr const char* kAllAuthorities = "ca-bundle.pem";
constexpr const char* kAddedAuthorities = "ca.pem";
constexpr const char* kJavaAuthorities = "ca-bundle.jks";
constexpr const char* kWgetSettings = "wgetrc";

constexpr const char* kAwsKeyId = "AKIAJAILPLACEHOLDER0";

/// Reads the secrets that can be had without running anything, and puts placeholders wherever they
/// would get into the jail. Its findings are the Broker, as it is on this host.
plan::Contribution contribute(const plan::PartialPlan& plan);

inline bool needs_broker(const Broker& broker, const policy::Network& network) {
  return !broker.credentials.empty() || !broker.logins.empty() || !network.rules.empty();
}

}  // namespace jail::credentials
