#include "features/tool_server/arguments.h"

#include <algorithm>

#include "sys/error.h"
#include "sys/format.h"
#include "sys/text.h"

namespace jail::tool_server {
namespace {

using ParameterType = Parameter::Type;

bool is_word(const Json& value) {
  return value.is_string() && value.get_ref<const std::string&>().find('\0') == std::string::npos;
}

/// What the value should have been, or "" if it fits.
std::string misfit(const Parameter& parameter, const Json& value) {
  const int64_t most = parameter.most;
  if (parameter.type == ParameterType::flag) return value.is_boolean() ? "" : "true or false";
  if (parameter.type == ParameterType::integer) {
    const double number = value.is_number() ? value.get<double>() : 0;
    const bool fits =
        number >= 1 && number <= static_cast<double>(most) && value == value.get<int64_t>();
    return fits ? "" : sys::format("an integer from 1 to {}", most);
  }
  if (parameter.type == ParameterType::words) {
    const size_t least = parameter.is_required ? 1 : 0;
    const bool fits = value.is_array() && value.size() >= least && std::ssize(value) <= most &&
                      std::all_of(value.begin(), value.end(), is_word);
    return fits ? "" : sys::format("a list of {} to {} strings without NUL", least, most);
  }
  const bool is_text = parameter.type == ParameterType::text;
  const bool fits = (is_text ? value.is_string() : is_word(value)) &&
                    std::ssize(value.get_ref<const std::string&>()) <= most;
  return fits ? "" : sys::format("a string of at most {} bytes{}", most, is_text ? "" : ", no NUL");
}

Json default_of(const Parameter& parameter) {
  if (parameter.type == ParameterType::flag) return false;
  if (parameter.type == ParameterType::integer) return parameter.usual;
  return parameter.type == ParameterType::words ? Json::array() : Json("");
}

}  // namespace

Json schema_of(Parameters parameters) {
  constexpr const char* kTypeNames[] = {"string", "string", "array", "integer", "boolean"};
  Json schema = {{"type", "object"}, {"additionalProperties", false}};
  for (const Parameter& parameter : parameters) {
    Json& property = schema["properties"][parameter.name];
    property["type"] = kTypeNames[static_cast<size_t>(parameter.type)];
    property["description"] = parameter.description;
    if (parameter.type == ParameterType::words) property["items"]["type"] = "string";
    if (parameter.type == ParameterType::integer)
      property.update({{"minimum", 1}, {"maximum", parameter.most}, {"default", parameter.usual}});
    if (parameter.is_required) schema["required"].push_back(parameter.name);
  }
  return schema;
}

Json check_arguments(Parameters parameters, const Json& given) {
  if (!given.is_object() && !given.is_null()) throw sys::Error("the arguments are not an object");
  sys::Strings names;
  for (const Parameter& parameter : parameters) names.emplace_back(parameter.name);
  for (auto argument = given.begin(); argument != given.end(); ++argument) {
    if (sys::contains(names, argument.key())) continue;
    throw sys::Error("there is no argument " + in_quotes(argument.key()),
                     "there are: " + sys::join(names, ", "));
  }
  Json checked = Json::object();
  for (const Parameter& parameter : parameters) {
    const Json& value = member(given, parameter.name);
    const bool is_left_out = value.is_null() && !parameter.is_required;
    if (const std::string wanted = is_left_out ? "" : misfit(parameter, value); !wanted.empty())
      throw sys::Error(sys::format("{} must be {}", parameter.name, wanted));
    checked[parameter.name] = is_left_out ? default_of(parameter) : value;
  }
  return checked;
}

std::string in_quotes(const std::string& text) {
  constexpr size_t kMaxQuoted = 80;
  return "\"" + sys::printable(text.substr(0, kMaxQuoted)) + "\"";
}

}  // namespace jail::tool_server
