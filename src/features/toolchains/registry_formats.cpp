#include "features/toolchains/registry_formats.h"

#include <iomanip>
#include <sstream>

#include "host/document.h"
#include "sys/codec.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::toolchains {
namespace {

using policy::Value;
using Type = Value::Type;

bool is_indented(const std::string& line) { return line[0] == ' ' || line[0] == '\t'; }

Value parse_ini(const std::string& text) {
  Value root;
  Value* section = &root;
  for (const auto& raw : sys::split(text, '\n')) {
    const std::string_view line = sys::trim(raw);
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;
    // pip also takes "key: value"; npm has colons within its keys.
    const size_t sign = std::min(line.find('='), line.find(": "));
    if (line[0] == '[' && line.back() == ']') {
      section = &root.items.emplace_back(Value{.key = unquoted(line.substr(1, line.size() - 2))});
    } else if (is_indented(raw) && !section->items.empty() && line.find("://") <= sign) {
      section->items.back().text += " " + unquoted(line);
    } else if (sign != std::string_view::npos) {
      section->items.push_back(
          text_value(unquoted(line.substr(0, sign)), unquoted(line.substr(sign + 1))));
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

/// Java's format. A line that ends in a backslash goes on in the next.
Value parse_properties(const std::string& text) {
  Value root;
  const std::string joined = sys::replace_all(text, "\\\n", "");
  for (const auto& raw : sys::split(joined, '\n')) {
    const std::string_view line = sys::trim(raw);
    const size_t end = line.find_first_of("=: \t");
    if (end == std::string_view::npos || line[0] == '#' || line[0] == '!') continue;
    std::string_view rest = sys::trim(line.substr(end));
    if (rest.starts_with('=') || rest.starts_with(':')) rest = sys::trim(rest.substr(1));
    std::string value;
    for (size_t at = 0; at < rest.size(); ++at) {
      if (rest[at] == '\\' && at + 1 < rest.size() && rest[at + 1] != 'u') ++at;
      value += rest[at];
    }
    root.items.push_back(text_value(std::string(line.substr(0, end)), value));
  }
  return root;
}

}  // namespace

std::string unquoted(std::string_view text) {
  text = sys::trim(text);
  if (text.starts_with('"') || text.starts_with('\'')) {
    return std::string(text.substr(1, text.find(text[0], 1) - 1));
  }
  return std::string(sys::trim(text.substr(0, std::min(text.find(" #"), text.find(" ;")))));
}

Value text_value(std::string key, std::string text) {
  return {.type = Type::string, .text = std::move(text), .key = std::move(key)};
}

Value parse_config(ConfigFormat format, const std::string& text) {
  std::string body = text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
  body = sys::replace_all(sys::replace_all(std::move(body), "\r\n", "\n"), "\r", "\n");
  if (format == ConfigFormat::ini) return parse_ini(body);
  if (format == ConfigFormat::properties) return parse_properties(body);
  if (format == ConfigFormat::yaml) return parse_yaml(body);
  if (format == ConfigFormat::xml) return parse_xml(body);
  try {
    return policy::parse_toml(body, "");
  } catch (const sys::Error&) {
    return {};
  }
}

std::string print_config(ConfigFormat format, const Value& table) {
  if (format == ConfigFormat::ini || format == ConfigFormat::properties) return print_ini(table);
  if (format == ConfigFormat::yaml) return print_yaml(table);
  return format == ConfigFormat::xml ? print_xml(table) : host::print_toml(table);
}

std::vector<NetrcEntry> parse_netrc(const std::string& text) {
  sys::Strings words;
  bool in_macro = false;
  std::istringstream lines(text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0));
  for (std::string line; std::getline(lines, line);) {
    const std::string_view bare_line = sys::trim(line);
    in_macro = bare_line.starts_with("macdef") || (in_macro && !bare_line.empty());
    if (in_macro || bare_line.starts_with('#')) continue;
    std::istringstream input(line);
    for (std::string word; input >> std::quoted(word);) words.push_back(word);
  }
  std::vector<NetrcEntry> entries(1);
  for (size_t at = 0; at + 1 < words.size(); ++at) {
    const std::string& word = words[at];
    if (word == "default") entries.emplace_back();
    if (word == "machine") entries.push_back({sys::lower(words[++at])});
    if (word == "login") entries.back().login = words[++at];
    if (word == "password") entries.back().password = words[++at];
  }
  std::erase_if(entries, [](const NetrcEntry& entry) { return entry.machine.empty(); });
  return entries;
}

}  // namespace jail::toolchains
