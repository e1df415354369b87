// JSON as agents accept it; parse_loose_json() is declared in document.h. It runs in the supervisor
// and in subcommands outside the jail, on text that may be untrusted.
#pragma once

#include "host/document.h"

namespace jail::host {

/// Why parse_loose_json() gives no object, such as "is not valid JSON at line 3". It quotes no
/// text.
std::string why_invalid_json(const std::string& text);

/// Prints `object` with its keys in the order that they have in the JSON text `model`. In some
/// agents' permission rules, the last key that matches wins.
std::string print_json_like(const Json& object, std::string_view model);

}  // namespace jail::host
