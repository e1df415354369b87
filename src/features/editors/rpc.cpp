#include "features/editors/rpc.h"

#include "policy/value.h"

namespace jail::editors {
namespace {

constexpr int kMethodNotFound = -32601;
constexpr size_t kEscapeSize = 6;

/// True for \uD800 to \uDBFF if `digits` is "89ab", and for \uDC00 to \uDFFF if it is "cdef".
bool is_surrogate(const std::string& text, size_t at, std::string_view digits) {
  if (at + kEscapeSize > text.size() || text.compare(at, 2, "\\u") != 0) return false;
  const std::string start = sys::lower(text.substr(at + 2, 2));
  return start[0] == 'd' && digits.find(start[1]) != std::string_view::npos;
}

}  // namespace

Json parse_json(std::string text) {
  if (host::is_nested_deeper(text, policy::kMaxNestingDepth)) return {};
  // JavaScript prints half a surrogate pair when a string was cut there. The parser would refuse
  // it.
  for (size_t at = 0; (at = text.find('\\', at)) != std::string::npos; at += 2) {
    if (is_surrogate(text, at, "89ab") && is_surrogate(text, at + kEscapeSize, "cdef")) {
      at += kEscapeSize;
    } else if (is_surrogate(text, at, "89abcdef")) {
      text.replace(at, kEscapeSize, "\\ufffd");
    }
  }
  Json value = Json::parse(text, nullptr, false);
  if (value.is_discarded()) return {};
  return value;
}

std::string print_json(const Json& value) {
  // Some readers end a line at U+2028 or U+0085, so all but ASCII is escaped.
  return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Json as_message(const Json& value) {
  if (!value.is_object() || member(value, "id").is_structured()) return {};
  Json message;
  if (!text_at(value, "method").empty()) {
    message = only(value, {"id", "method", "params"});
  } else if (value.contains("id") && !value.contains("method")) {
    message = only(value, {"id", value.contains("error") ? "error" : "result"});
  }
  if (!message.is_null()) message["jsonrpc"] = "2.0";
  return message;
}

std::string text_at(const Json& object, const char* name) {
  const Json& value = member(object, name);
  return value.is_string() ? value.get<std::string>() : "";
}

Json only(const Json& object, std::initializer_list<const char*> names) {
  Json kept = Json::object();
  for (const char* name : names) {
    if (object.contains(name)) kept[name] = object[name];
  }
  return kept;
}

const Json::array_t& entries(const Json& list) {
  static const Json::array_t kNone;
  return list.is_array() ? list.get_ref<const Json::array_t&>() : kNone;
}

std::string result_for(const Json& request, Json result) {
  return print_json(
      {{"jsonrpc", "2.0"}, {"id", member(request, "id")}, {"result", std::move(result)}});
}

void refuse(const Json& request, const std::string& why, sys::Strings& answers) {
  if (!request.contains("id")) return;
  answers.push_back(
      print_json({{"jsonrpc", "2.0"},
                  {"id", request["id"]},
                  {"error", {{"code", kMethodNotFound}, {"message", "jail: " + why}}}}));
}

}  // namespace jail::editors
