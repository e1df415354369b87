#include "proxy/http/method_field.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sys/codec.h"

namespace jail::proxy {
namespace {

constexpr size_t kNoPlace = std::string_view::npos;

bool type_has(std::string_view type, std::string_view word) {
  return sys::lower(type).find(word) != kNoPlace;
}

/// PHP drops spaces before a name, and reads a dot in it as an underscore.
bool is_method_field(std::string_view name) {
  name = sys::trim(name);
  return name == "_method" || name == ".method";
}

void add_method(std::string_view value, sys::Strings& methods) {
  constexpr size_t kMaxMethods = 16;
  constexpr size_t kMaxMethodSize = 32;
  std::string method(sys::trim(value).substr(0, kMaxMethodSize));
  for (char& c : method) c = sys::is_lower(c) ? static_cast<char>(c - 'a' + 'A') : c;
  // Only letters can be a method. Other values must not count towards kMaxMethods.
  if (method.empty() || !std::ranges::all_of(method, sys::is_upper) ||
      sys::contains(methods, method))
    return;
  // Past the limit, assume that the body names each method that writes.
  if (methods.size() < kMaxMethods) return methods.push_back(std::move(method));
  if (methods.size() == kMaxMethods) methods.insert(methods.end(), {"PUT", "PATCH", "DELETE"});
}

void add_from_form(std::string_view body, sys::Strings& methods) {
  constexpr size_t kMaxFieldSize = 256;
  const auto decoded = [](std::string_view text) {
    return sys::percent_decode(sys::replace_all(std::string(text), "+", " "));
  };
  for (size_t start = 0, end = 0; start < body.size(); start = end + 1) {
    end = std::min(body.find_first_of("&;", start), body.size());
    const std::string_view field = body.substr(start, end - start);
    const size_t equals = field.find('=');
    if (equals != kNoPlace && is_method_field(decoded(field.substr(0, equals))))
      add_method(decoded(field.substr(equals + 1, kMaxFieldSize)), methods);
  }
}

/// Finds the parts by their Content-Disposition headers, as servers disagree on how to read the
/// boundary.
void add_from_parts(std::string_view body, sys::Strings& methods) {
  constexpr std::string_view kHeader = "content-disposition";
  const auto is_same = [](char c, char small) { return (c | 0x20) == small; };
  for (;;) {
    body.remove_prefix(
        std::search(body.begin(), body.end(), kHeader.begin(), kHeader.end(), is_same) -
        body.begin());
    size_t end = body.find('\n');
    while (end != kNoPlace && !body.substr(end).starts_with("\n\n") &&
           !body.substr(end).starts_with("\n\r\n"))
      end = body.find('\n', end + 1);
    if (end == kNoPlace) return;
    std::string headers = sys::percent_decode(body.substr(0, end));
    body.remove_prefix(body.find('\n', end + 1) + 1);
    std::erase(headers, '\\');
    std::ranges::replace_if(
        headers, [](char c) { return std::string_view("=\"'\n").find(c) != kNoPlace; }, ';');
    if (std::ranges::any_of(sys::split(headers, ';'), is_method_field))
      add_method(body.substr(0, body.find('\n')), methods);
  }
}

void add_from_json(std::string_view body, sys::Strings& methods) {
  // The name is spelled out, or has an escape for one of its letters.
  const auto has = [&](std::string_view text) { return body.find(text) != kNoPlace; };
  if (!has("\"_method\"") && !has("\\u005") && !has("\\u006") && !has("\\u007")) return;
  using Json = nlohmann::json;
  const auto keep = [&](int depth, Json::parse_event_t event, const Json& value) {
    // The parser searches all that it has kept at the end of each object, so keep no array.
    if (depth != 1) return depth == 0 && event != Json::parse_event_t::array_start;
    if (event == Json::parse_event_t::key) return value == "_method";
    return value.is_string();
  };
  const Json fields = Json::parse(body, keep, /*allow_exceptions=*/false);
  const auto field = fields.find("_method");
  if (field != fields.end() && field->is_string()) add_method(field->get<std::string>(), methods);
}

}  // namespace

bool may_name_method(std::string_view type) {
  return type.empty() || type_has(type, "urlencoded") || type_has(type, "multipart/") ||
         type_has(type, "/json") || type_has(type, "+json");
}

sys::Strings methods_named_in(std::string_view type, std::string_view body) {
  sys::Strings methods;
  // Rack reads a multipart body that has no boundary as a form.
  if (type.empty() || type_has(type, "urlencoded") ||
      (type_has(type, "multipart/") && !type_has(type, "boundary=")))
    add_from_form(body, methods);
  if (type_has(type, "multipart/")) add_from_parts(body, methods);
  if (type_has(type, "json")) add_from_json(body, methods);
  return methods;
}

}  // namespace jail::proxy
