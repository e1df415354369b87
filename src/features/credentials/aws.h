// Reads an AWS key from a credential's source, and the region from the user's settings. It runs in
// the supervisor. The text is the user's own and is trusted.
#pragma once

#include <string>

#include "host/host_paths.h"

namespace jail::credentials {

/// An AWS key's id, secret and any session token, a line each; "" if `text` has no whole key.
/// `text` is what a credential_process prints, or a shared credentials file, or else the secret
/// alone, whose id and token are then in the host's usual variables.
std::string aws_key_in(const std::string& text, const host::User& user);

/// The region of the user's AWS profile, or "".
std::string aws_region(const host::HostPaths& paths);

}  // namespace jail::credentials
