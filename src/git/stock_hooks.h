// Recognises the hooks that `git lfs install` writes, which do nothing but call git-lfs. It runs
// outside the jail, mostly in the supervisor. A hook's name and content are untrusted.
#pragma once

#include <string_view>

namespace jail::git {

/// True if `content` is, byte for byte, what a release of git-lfs writes as the hook `name`, such
/// as "pre-push".
bool is_stock_hook(std::string_view name, std::string_view content);

}  // namespace jail::git
