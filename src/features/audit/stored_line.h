// Removes secrets from a line of an audit log before `jail log` prints it, since an earlier version
// of jail recognised fewer. The line is untrusted. The chain is verified on the stored lines.
#pragma once

#include <string>

namespace jail::audit {

/// `line` itself if it holds no secret. Otherwise the record also gets "redacted":true, as its hash
/// no longer fits it.
std::string without_secrets(const std::string& line);

}  // namespace jail::audit
