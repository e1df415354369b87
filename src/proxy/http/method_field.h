// Finds the field `_method` in the body of a POST, which Rails, Laravel, Symfony and Spring take
// for the request's method. It runs in the proxy process, on the command's bytes.
#pragma once

#include <string_view>

#include "sys/text.h"

namespace jail::proxy {

/// True if a body with this Content-Type, which may be "", can have such a field.
bool may_name_method(std::string_view type);

/// The methods that `body` names, in capitals. There are at most a few.
sys::Strings methods_named_in(std::string_view type, std::string_view body);

}  // namespace jail::proxy
