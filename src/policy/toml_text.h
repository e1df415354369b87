// Prints a profile's values as TOML. Any process may use it. The values may come from an untrusted
// project, so strings and keys are quoted and escaped.
#pragma once

#include "policy/value.h"

namespace jail::policy {

std::string toml_string(std::string_view text);
/// Prints the value on one line.
std::string to_toml(const Value& value);

}  // namespace jail::policy
