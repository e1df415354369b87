// Parsers for the entries of [[credential]], [[oauth]] and [[network.rule]]. Each throws sys::Error
// with the value's file and line, and a fix. The supervisor runs this while it loads profiles,
// which may come from an untrusted project.
#pragma once

#include "features/credentials/settings.h"

namespace jail::credentials {

/// The type of one entry of each. The parsers below accept exactly these members.
extern const policy::ValueType kRuleType;
extern const policy::ValueType kCredentialType;
extern const policy::ValueType kOauthType;
/// One entry of a credential's `from`.
extern const policy::ValueType kOneSourceType;

policy::Scope request_rule(const policy::Value& value);
/// `earlier` has the entries that `like` may name.
Credential credential(const policy::Value& value, const Broker& earlier);
OauthLogin oauth_login(const policy::Value& value, const Broker& earlier);

}  // namespace jail::credentials
