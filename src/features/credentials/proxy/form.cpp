#include "features/credentials/proxy/form.h"

#include <algorithm>

#include "sys/codec.h"
#include "sys/text.h"

namespace jail::credentials {

Form parse_form(std::string_view text) {
  Form form;
  for (std::string field : sys::split(text, '&')) {
    std::ranges::replace(field, '+', ' ');
    const size_t equals = field.find('=');
    form.emplace_back(
        sys::percent_decode(field.substr(0, equals)),
        equals == std::string::npos ? "" : sys::percent_decode(field.substr(equals + 1)));
  }
  return form;
}

std::string print_form(const Form& form) {
  sys::Strings fields;
  for (const auto& [name, value] : form) {
    fields.push_back(sys::percent_encode(name) + "=" + sys::percent_encode(value));
  }
  return sys::join(fields, "&");
}

}  // namespace jail::credentials
