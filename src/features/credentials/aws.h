// Extracts an AWS key from a credential's source. It runs in the supervisor. The text is the user's
// own and is trusted.
#pragma once

#include <string>

#include "host/user.h"

namespace jail::credentials {

/// An AWS key's id, secret and any session token, a line each; "" if `text` has no whole key.
/// `text` is what a credential_process prints, or a shared credentials file, or else the secret
/// alone, whose id and token are then in the host's usual variables.
std::string aws_key_in(const std::string& text, const host::User& user);

}  // namespace jail::credentials
