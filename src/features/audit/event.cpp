#include "features/audit/event.h"

#include <unistr.h>

#include <algorithm>

#include "sys/format.h"

namespace jail::audit {

void Fields::quote(std::string_view value) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  json_ += '"';
  for (;;) {
    const size_t plain = std::ranges::find_if_not(value, is_plain) - value.begin();
    json_ += value.substr(0, plain);
    value.remove_prefix(plain);
    if (value.empty()) break;
    ucs4_t c = 0;
    const int size = u8_mbtoucr(&c, reinterpret_cast<const uint8_t*>(value.data()), value.size());
    if (size <= 0) {
      json_ += sys::format("\\\\x{:02x}", static_cast<uint8_t>(value.front()));
    } else if (c == '"' || c == '\\' || c == '\n') {
      json_ += {'\\', c == '\n' ? 'n' : value.front()};
    } else if (c < 0x10000) {
      json_ += sys::format("\\u{:04x}", c);
    } else {
      json_ += sys::format("\\u{:04x}\\u{:04x}", 0xd7c0 + (c >> 10), 0xdc00 + (c & 0x3ff));
    }
    value.remove_prefix(std::max(size, 1));
  }
  json_ += '"';
}

void Fields::begin(std::string_view key) {
  if (!json_.empty()) json_ += ',';
  quote(key);
  json_ += ':';
}

Fields& Fields::text(std::string_view key, std::string_view value) {
  begin(key);
  quote(value);
  return *this;
}

Fields& Fields::number(std::string_view key, int64_t value) {
  begin(key);
  json_ += std::to_string(value);
  return *this;
}

Fields& Fields::flag(std::string_view key, bool value) {
  begin(key);
  json_ += value ? "true" : "false";
  return *this;
}

Fields& Fields::list(std::string_view key, const sys::Strings& values) {
  begin(key);
  json_ += '[';
  for (const auto& value : values) {
    if (&value != values.data()) json_ += ',';
    quote(value);
  }
  json_ += ']';
  return *this;
}

Fields& Fields::object(std::string_view key, const Fields& value) {
  begin(key);
  json_.append("{").append(value.json_).append("}");
  return *this;
}

Fields& Fields::objects(std::string_view key, const std::vector<Fields>& values) {
  begin(key);
  json_ += '[';
  for (const auto& value : values)
    json_.append(&value == values.data() ? "{" : ",{").append(value.json_).append("}");
  json_ += ']';
  return *this;
}

std::string_view kind_of(const Fields& event) {
  const std::string_view rest = std::string_view(event.json()).substr(sizeof R"("event":")" - 1);
  return rest.substr(0, rest.find('"'));
}

}  // namespace jail::audit
