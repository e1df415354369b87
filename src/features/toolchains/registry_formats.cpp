#include "features/toolchains/registry_formats.h"

#include "host/document.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::toolchains {
namespace {

using policy::Value;
using Type = Value::Type;

bool is_indented(const std::string& line) { return line[0] == ' ' || line[0] == '\t'; }

/// A value without its quotes, or without the comment after it.
std::string bare(std::string_view text) {
  text = sys::trim(text);
  if (text.starts_with('"') || text.starts_with('\'')) {
    return std::string(text.substr(1, text.find(text[0], 1) - 1));
  }
  return std::string(sys::trim(text.substr(0, std::min(text.find(" #"), text.find(" ;")))));
}

Value parse_ini(const std::string& text) {
  Value root;
  Value* section = &root;
  for (const auto& raw : sys::split(text, '\n')) {
    const std::string_view line = sys::trim(raw);
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;
    // pip also takes "key: value"; npm has colons within its keys.
    const size_t sign = std::min(line.find('='), line.find(": "));
    if (line[0] == '[' && line.back() == ']') {
      section = &root.items.emplace_back(Value{.key = bare(line.substr(1, line.size() - 2))});
    } else if (is_indented(raw) && !section->items.empty() && line.find("://") <= sign) {
      section->items.back().text += " " + bare(line);
    } else if (sign != std::string_view::npos) {
      section->items.push_back(text_value(bare(line.substr(0, sign)), bare(line.substr(sign + 1))));
    }
  }
  return root;
}

std::string print_ini(const Value& table) {
  std::string keys;
  std::string sections;
  for (const auto& item : table.items) {
    if (item.type == Type::table) {
      sections += sys::format("[{}]\n{}", item.key, print_ini(item));
    } else {
      keys += sys::format("{}={}\n", item.key, sys::trim(item.text));
    }
  }
  return keys + sections;
}

Value parse_yaml(const std::string& text) {
  Value root;
  bool in_list = false;
  for (const auto& raw : sys::split(text, '\n')) {
    const std::string_view line = sys::trim(raw);
    if (line.empty() || line[0] == '#') continue;
    const size_t colon = line.find(':');
    if (line.starts_with("- ") && in_list) {
      root.items.back().items.push_back(text_value("", bare(line.substr(2))));
    } else if (is_indented(raw) || line[0] == '-' || colon == std::string_view::npos) {
      in_list = false;
    } else {
      Value& item = root.items.emplace_back(
          text_value(bare(line.substr(0, colon)), bare(line.substr(colon + 1))));
      in_list = item.text.empty();
      if (!in_list && !(item.text.starts_with('[') && item.text.ends_with(']'))) continue;
      item.type = Type::list;
      const std::string inner = in_list ? "" : item.text.substr(1, item.text.size() - 2);
      for (const auto& entry : sys::split(inner, ',')) {
        item.items.push_back(text_value("", bare(entry)));
      }
    }
  }
  return root;
}

/// Strings and lists on one line are spelled in YAML as in TOML.
std::string print_yaml(const Value& table) {
  std::string text;
  for (const auto& item : table.items)
    text += sys::format("{}: {}\n", item.key, host::print_toml_value(item));
  return text;
}

}  // namespace

Value text_value(std::string key, std::string text) {
  return {.type = Type::string, .text = std::move(text), .key = std::move(key)};
}

Value parse_config(ConfigFormat format, const std::string& text) {
  const std::string body = text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
  if (format == ConfigFormat::ini) return parse_ini(body);
  if (format == ConfigFormat::yaml) return parse_yaml(body);
  if (format == ConfigFormat::xml) return parse_xml(body);
  try {
    return policy::parse_toml(body, "");
  } catch (const sys::Error&) {
    return {};
  }
}

std::string print_config(ConfigFormat format, const Value& table) {
  if (format == ConfigFormat::ini) return print_ini(table);
  if (format == ConfigFormat::yaml) return print_yaml(table);
  return format == ConfigFormat::xml ? print_xml(table) : host::print_toml(table);
}

}  // namespace jail::toolchains
