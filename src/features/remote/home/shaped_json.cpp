#include "features/remote/home/shaped_json.h"

#include "host/json_access.h"

namespace jail::remote {
namespace {

Json shaped(const nlohmann::json& value, const Json& shape) {
  constexpr size_t kMaxEntries = 1024;
  if (shape.is_object()) {
    Json result = Json::object();
    for (const auto& [key, inner] : shape.items())
      result[key] = shaped(host::member(value, key.c_str()), inner);
    return result;
  }
  if (shape.is_array()) {
    Json result = Json::array();
    for (size_t i = 0; value.is_array() && i < std::min(value.size(), kMaxEntries); ++i)
      result.push_back(shaped(value[i], shape[0]));
    return result;
  }
  const bool wants_number = shape.is_number() || shape.is_null();
  const bool fits = wants_number ? value.is_number_integer() : value.type() == shape.type();
  return fits ? Json(value) : shape;
}

}  // namespace

Json parse_shaped(const std::string& text, const Json& shape) {
  constexpr int kMaxDepth = 9;
  if (host::is_nested_deeper(text, kMaxDepth))
    throw sys::Error("the other machine's answer is nested too deeply");
  // Not as a Json, whose ordered objects take time in the square of their size.
  return shaped(nlohmann::json::parse(text, nullptr, false), shape);
}

}  // namespace jail::remote
