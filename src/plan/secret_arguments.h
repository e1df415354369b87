// Finds the secrets on a command line that only their position gives away, such as the word after
// --password. The Redactor uses it. The arguments are untrusted.
#pragma once

#include <string_view>

#include "policy/secret_text.h"
#include "sys/text.h"

namespace jail::plan {

/// An argument with spaces is also read as a line for a shell. `matcher` says which names are a
/// secret's.
void redact_by_position(sys::Strings& arguments, const policy::SecretMatcher& matcher,
                        std::string_view replacement);

}  // namespace jail::plan
