// The profile keys that say which hosts take only the user's own credentials, and which other keys
// and logins the user has accepted. The supervisor runs this while it loads profiles, which may
// come from an untrusted project, and while it makes the plan.
#pragma once

#include "plan/plan.h"
#include "policy/key_table.h"

namespace jail::credentials {

constexpr const char* kAcceptKeys = "network.accept_keys";
constexpr const char* kAcceptLogins = "network.accept_logins";

struct KeyRules {
  policy::List<policy::HostPattern> own_keys_only;
  policy::List<policy::HostPattern> accept_any_key;
  policy::List<policy::HostPattern> accept_logins;
  policy::List<std::string> accept_keys;  ///< Fingerprints.
  policy::List<std::string> login_commands;
};

/// Stands for a key in messages, profiles and jail's state: the first half of its SHA-256.
std::string fingerprint_of(std::string_view key);
/// Takes a fingerprint or a whole SHA-256. Throws sys::Error, which does not quote the value.
std::string parse_fingerprint(const policy::Value& value);

/// The gateways and local models that the user's settings name, by their URLs.
policy::List<std::string> model_gateways(const plan::PartialPlan& plan);
/// The hosts of `own_keys_only`, and those gateways.
policy::List<policy::HostPattern> own_key_hosts(const plan::PartialPlan& plan);

std::span<const policy::Key> key_rule_keys();
std::span<const policy::Option> key_rule_options();

}  // namespace jail::credentials
