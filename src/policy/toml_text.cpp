#include "policy/toml_text.h"

#include <algorithm>

#include "sys/codec.h"
#include "sys/format.h"

namespace jail::policy {

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < ' ' || c == 0x7f) {
      quoted += sys::format("\\u{:04x}", static_cast<int>(c));
      continue;
    }
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

std::string to_toml(const Value& value) {
  if (value.type == Value::Type::string) return toml_string(value.text);
  if (value.type != Value::Type::list && value.type != Value::Type::table) return value.text;
  const bool is_list = value.type == Value::Type::list;
  const auto needs_no_quotes = [](char c) {
    return sys::is_alphanumeric(c) || c == '_' || c == '-';
  };
  sys::Strings parts;
  for (const Value& item : value.items) {
    const bool is_bare = !item.key.empty() && std::ranges::all_of(item.key, needs_no_quotes);
    const std::string key = is_list ? "" : (is_bare ? item.key : toml_string(item.key)) + " = ";
    parts.push_back(key + to_toml(item));
  }
  return is_list ? "[" + sys::join(parts, ", ") + "]" : "{ " + sys::join(parts, ", ") + " }";
}

}  // namespace jail::policy
