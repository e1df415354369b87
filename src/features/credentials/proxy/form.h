// Parses and prints URL-encoded forms. It runs in the proxy process, on the command's bytes.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace jail::credentials {

/// The decoded fields of a query or of an x-www-form-urlencoded body, in order.
using Form = std::vector<std::pair<std::string, std::string>>;

Form parse_form(std::string_view text);
std::string print_form(const Form& form);

}  // namespace jail::credentials
