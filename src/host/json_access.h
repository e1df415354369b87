// Checks and reads JSON whose shape is not trusted, such as a peer's messages. Any process may use
// it.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace jail::host {

/// Call this before parsing, because the library copies and prints a value by recursion. The
/// parser's callback could limit the depth too, but with one it takes quadratic time.
inline bool is_nested_deeper(std::string_view text, int max_depth) {
  int depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size() && depth <= max_depth; ++at) {
    const char c = text[at];
    if (c == '"') in_string = !in_string;
    if (in_string && c == '\\') ++at;
    if (!in_string && (c == '[' || c == '{')) ++depth;
    if (!in_string && (c == ']' || c == '}')) --depth;
  }
  return depth > max_depth;
}

/// For records that nest only a few levels. Discarded if `text` is not JSON, or is far deeper.
template <class Json = nlohmann::json>
Json parse_shallow(std::string_view text) {
  constexpr int kMaxDepth = 16;
  if (is_nested_deeper(text, kMaxDepth)) return Json::value_t::discarded;
  return Json::parse(text, nullptr, false);
}

/// The member of that name; null if there is none, or if `object` is not an object.
inline const nlohmann::json& member(const nlohmann::json& object, const char* name) {
  static const nlohmann::json kNull;
  const auto found = object.find(name);
  return found == object.end() ? kNull : *found;
}

}  // namespace jail::host
