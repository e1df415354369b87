// Finds the URLs in a package manager's setting, and the credentials in them. It runs in the
// process that makes the plan, on the user's own files and variables.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "sys/text.h"

namespace jail::toolchains {

/// Gives what stands in place of "USER:PASSWORD" in a URL; "" for nothing. `url` has neither.
using LoginRewriter = std::function<std::string(const std::string& login, const std::string& url)>;

/// `text` with the user, password and query taken out of each URL in it, and also `token_after`
/// with the path segment that follows it.
std::string without_credentials(std::string_view text, std::string_view token_after,
                                const LoginRewriter& rewrite = {});

/// The http and https URLs in a value, which may list several and give them prefixes such as
/// "sparse+" or "name=".
sys::Strings urls_in(const std::string& text);

}  // namespace jail::toolchains
