#include "host/document.h"

#include <unistr.h>

#include <nlohmann/json.hpp>

#include "host/loose_json.h"
#include "sys/files.h"

namespace jail::host {
namespace {

std::string spelling(const Json& binary) {
  return {binary.get_binary().begin(), binary.get_binary().end()};
}

void spell_out(Json& value) {
  if (value.is_binary()) value = spelling(value);
  if (!value.is_structured()) return;
  for (Json& item : value) spell_out(item);
}

std::string dump(Json value, int indent = -1) {
  spell_out(value);
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// JSON's strings, numbers and booleans are TOML's too, except that TOML wants DEL escaped.
std::string toml_scalar(const Json& value) {
  if (value.is_binary()) return spelling(value);
  std::string text;
  for (const char c : dump(value)) text += c == '\x7f' ? "\\u007f" : std::string(1, c);
  return text;
}

std::string toml_key(const std::string& key) {
  const bool bare = sys::lower(key).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") ==
                    std::string::npos;
  return bare && !key.empty() ? key : toml_scalar(key);
}

std::string toml_inline(const Json& value) {
  if (!value.is_structured()) return toml_scalar(value);
  sys::Strings items;
  for (const auto& item : value.items()) {
    if (item.value().is_null()) continue;
    items.push_back((value.is_object() ? toml_key(item.key()) + " = " : "") +
                    toml_inline(item.value()));
  }
  const std::string inner = sys::join(items, ", ");
  return value.is_object() ? "{" + inner + "}" : "[" + inner + "]";
}

/// A table whose header would have more parts than jail reads is printed inline.
std::string toml_table(const Json& table, const std::string& prefix = "", size_t parts = 0) {
  std::string values;
  std::string tables;
  for (const auto& [name, value] : table.items()) {
    const std::string key = toml_key(name);
    if (value.is_object() && parts < policy::kMaxKeyParts) {
      tables += "\n[" + prefix + key + "]\n" + toml_table(value, prefix + key + ".", parts + 1);
    } else if (!value.is_null()) {
      values += key + " = " + toml_inline(value) + "\n";
    }
  }
  return values + tables;
}

}  // namespace

Json to_json(const policy::Value& value) {
  using Type = policy::Value::Type;
  if (value.type == Type::string) return value.text;
  if (value.type != Type::list && value.type != Type::table) {
    const Json scalar = Json::parse(value.text, nullptr, false);
    return scalar.is_discarded() ? Json::binary({value.text.begin(), value.text.end()}) : scalar;
  }
  Json result = value.type == Type::list ? Json::array() : Json::object();
  for (const auto& item : value.items) {
    (value.type == Type::list ? result.emplace_back() : result[item.key]) = to_json(item);
  }
  return result;
}

Json parse_document(const std::string& name, const std::string& text) {
  if (!name.ends_with(".toml")) return parse_loose_json(text);
  try {
    return to_json(policy::parse_toml(text, name));
  } catch (const sys::Error&) {
    return Json::value_t::discarded;  // The program that owns the file will say what is wrong.
  }
}

std::string why_invalid(const std::string& name, const std::string& text) {
  if (text.find('\0') != std::string::npos) return "is not in UTF-8";
  if (!name.ends_with(".toml")) return why_invalid_json(text);
  if (u8_check(reinterpret_cast<const uint8_t*>(text.data()), text.size()) != nullptr)
    return "is not in UTF-8";
  try {
    policy::parse_toml(text, "line");
  } catch (const sys::Error& error) {
    const sys::Strings parts = sys::split(error.what(), ':');
    if (parts.size() > 2) return "is not valid TOML at line " + parts[1];
  }
  return "is not valid TOML";
}

std::string print_document(const std::string& name, const Json& object) {
  return name.ends_with(".toml") ? toml_table(object) : dump(object, 2) + "\n";
}

std::string print_toml(const policy::Value& table) { return toml_table(to_json(table)); }
std::string print_toml_value(const policy::Value& value) { return toml_inline(to_json(value)); }

std::string variable_in(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> kForms[] = {
      {"${", "}"}, {"{env:", "}"}, {"$", ""}};
  for (const auto& [open, close] : kForms) {
    if (!text.starts_with(open) || !text.ends_with(close)) continue;
    const std::string name(text.substr(open.size(), text.size() - open.size() - close.size()));
    return name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == name.npos ? name : "";
  }
  return "";
}

Json read_document(const std::string& name, const std::string& real_path) {
  return parse_document(name, sys::read_settings_file(real_path, kMaxDocumentSize));
}

}  // namespace jail::host
