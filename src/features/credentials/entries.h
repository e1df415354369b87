// Parsers for the entries of [[credential]], [[oauth]] and [[network.rule]]. Each throws sys::Error
// with the value's file and line, and a fix. The supervisor runs this while it loads profiles,
// which may come from an untrusted project.
#pragma once

#include "features/credentials/entry_types.h"
#include "features/credentials/settings.h"

namespace jail::credentials {

policy::Scope request_rule(const policy::Value& value);
/// `earlier` has the entries that `like` may name.
Credential credential(const policy::Value& value, const Broker& earlier);
OauthLogin oauth_login(const policy::Value& value, const Broker& earlier);

}  // namespace jail::credentials
