// This feature's contribution to the plan: placeholders in place of secrets, and the names of the
// files that the running feature publishes. The supervisor runs it, on the policy and the user's
// own variables and files, which are trusted.
#pragma once

#include "features/credentials/settings.h"
#include "plan/run_state.h"

namespace jail::credentials {

// The names of files in plan::kRunFolder.
constexpr const char* kAllAuthorities = "ca-bundle.pem";
constexpr const char* kAddedAuthorities = "ca.pem";
constexpr const char* kJavaAuthorities = "ca-bundle.jks";
constexpr const char* kWgetSettings = "wgetrc";

constexpr const char* kAwsKeyId = "AKIAJAILPLACEHOLDER0";

/// Reads the secrets that need no command to be run, and puts placeholders wherever they would get
/// into the jail. Its findings are the Broker, completed for this machine.
plan::Contribution contribute(const plan::PartialPlan& plan);

/// Only a run asks docker's credential helpers for their logins, and `jail explain` does not.
void add_helper_logins(const plan::PartialPlan& plan, plan::Contribution& own);

inline bool needs_broker(const Broker& broker, const policy::Network& network) {
  return !broker.credentials.empty() || !broker.logins.empty() || !network.rules.empty() ||
         !broker.own_key_hosts.empty() || !broker.ca_files.empty() || !network.checked.empty();
}

}  // namespace jail::credentials
