#include "policy/key_docs.h"

#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "policy/key_table.h"
#include "sys/error.h"
#include "sys/format.h"
#include "sys/text.h"

namespace jail::policy {
namespace {

using Schema = nlohmann::ordered_json;

/// "network" for network.allow, and "" for a key at the top level.
std::string section_of(const Key& key) {
  const size_t dot = key.path.find('.');
  return std::string(dot == std::string_view::npos ? "" : key.path.substr(0, dot));
}

Schema closed_object() { return {{"type", "object"}, {"additionalProperties", false}}; }

Schema schema_of(const ValueType& type);

Schema described_schema(const ValueType& type, std::string_view description) {
  Schema schema = {{"description", description}};
  schema.update(schema_of(type));
  return schema;
}

Schema schema_of(const ValueType& type) {
  if (type.shape == Shape::map)
    return {{"type", "object"}, {"additionalProperties", schema_of(*type.entry)}};
  if (type.shape == Shape::list) {
    Schema list = {{"type", "array"}, {"items", schema_of(*type.entry)}};
    if (type.non_empty) list["minItems"] = 1;
    if (!type.or_single) return list;
    return {{"anyOf", Schema::array({schema_of(*type.entry), list})}};
  }
  if (!type.schema.empty()) return Schema::parse(type.schema);
  Schema schema = type.members.empty() ? Schema::object() : closed_object();
  for (const std::string_view word : type.choices) schema["enum"].push_back(word);
  for (const Member& member : type.members) {
    schema["properties"][std::string(member.name)] =
        described_schema(*member.type, member.description);
    if (member.required) schema["required"].push_back(member.name);
  }
  return schema;
}

/// Turns `backticks` into bold, and escapes what scdoc would take for markup.
std::string to_scdoc(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '*' || c == '\\') result += '\\';
    result += c == '`' ? '*' : c;
  }
  return result;
}

std::string syntax_of(const ValueType& type) {
  if (!type.syntax.empty()) return std::string(type.syntax);
  if (type.entry != nullptr) {
    const std::string entry = syntax_of(*type.entry);
    return sys::format("{}[{}, ...]", type.or_single ? entry + " | " : "", entry);
  }
  sys::Strings words;
  for (const std::string_view word : type.choices) words.push_back(sys::format("\"{}\"", word));
  return words.empty() ? "_table_" : sys::join(words, " | ");
}

/// The members to list beneath an entry. A table with a syntax of its own is explained in VALUES.
std::span<const Member> listed_members(const ValueType& type) {
  if (!type.syntax.empty()) return {};
  return type.entry != nullptr ? listed_members(*type.entry) : type.members;
}

/// An entry of the man page, followed by those of its members, each one level deeper.
std::string manual_entry(const std::string& heading, const std::string& text, const ValueType& type,
                         const std::string& indent) {
  std::string entry = sys::format("{0}{1}\n{0}\t{2}\n\n", indent, heading, to_scdoc(text));
  for (const Member& member : listed_members(type)) {
    entry += manual_entry(sys::format("*{}* = {}{}", member.name, syntax_of(*member.type),
                                      member.required ? " (required)" : ""),
                          std::string(member.description), *member.type, indent + "\t");
  }
  return entry;
}

/// Every value of a boolean or a choice. Empty for any other type.
std::vector<Value> possible_values(const ValueType& type) {
  std::vector<Value> values;
  if (&type == &types::kBoolean) {
    for (const char* text : {"true", "false"})
      values.push_back({.type = Value::Type::boolean, .text = text});
  }
  for (const std::string_view word : type.choices)
    values.push_back({.type = Value::Type::string, .text = std::string(word)});
  return values;
}

/// What an untrusted project may do with the key, found by asking the row's own functions.
std::string trust_sentences(const Key& key) {
  if (key.tightens == always) return " An untrusted project may set it.";
  sys::Strings allowed;
  for (const Value& value : possible_values(*key.type)) {
    if (!key.tightens(value)) continue;
    allowed.push_back(value.type == Value::Type::string ? sys::format("\"{}\"", value.text)
                                                        : value.text);
  }
  if (allowed.empty() && key.tightens != never) {
    throw sys::Error(
        sys::format("cannot tell which values of {} an untrusted project may set", key.path));
  }
  sys::Strings ways;
  if (!allowed.empty()) ways.push_back("set it to " + sys::join(allowed, " or "));
  if (key.lowers != nullptr) ways.emplace_back("make it stricter than the earlier layers have it");
  return ways.empty() ? "" : sys::format(" An untrusted project may {}.", sys::join(ways, ", or "));
}

bool is_list_of_tables(const Key& key) { return !listed_members(*key.type).empty(); }

std::string manual_entry(const Key& key) {
  std::string text = std::string(key.description) + trust_sentences(key);
  if (key.bound.is_choice) text += " It stays open under an org ceiling that does not name it.";
  return manual_entry(is_list_of_tables(key)
                          ? sys::format("\\[[*{}*]]", key.path)
                          : sys::format("*{}* = {}", key.path, syntax_of(*key.type)),
                      text, *key.type, "");
}

std::string subsection_title(const Key& key) {
  const std::string section = section_of(key);
  if (!section.empty()) return sys::format("[{}]", section);
  return is_list_of_tables(key) ? sys::format("[[{}]]", key.path) : "Top-level keys";
}

/// One subsection for each TOML table, in the order in which the rows first name them.
std::string key_list() {
  sys::Strings titles;
  for (const Key& key : all_keys()) {
    std::string title = subsection_title(key);
    if (!sys::contains(titles, title)) titles.push_back(std::move(title));
  }
  std::string list;
  for (const auto& title : titles) {
    list += sys::format("## {}\n\n", title);
    for (const Key& key : all_keys()) {
      if (subsection_title(key) == title) list += manual_entry(key);
    }
  }
  return list;
}

}  // namespace

std::string profile_schema() {
  Schema root = {{"$schema", "http://json-schema.org/draft-07/schema#"},
                 {"$comment", "Generated from the key tables. Do not edit it here."},
                 {"title", "A jail profile"}};
  root.update(closed_object());
  for (const Key& key : all_keys()) {
    const std::string section = section_of(key);
    Schema& table = section.empty() ? root : root["properties"][section];
    if (table.is_null()) table = closed_object();
    const std::string name(key.path.substr(section.empty() ? 0 : section.size() + 1));
    table["properties"][name] = described_schema(*key.type, key.description);
  }
  return root.dump(2) + "\n";
}

std::string with_key_list(const std::string& manual) {
  constexpr std::string_view kBegin =
      "; The list of keys is generated from the key tables. Do not edit it here.\n";
  constexpr std::string_view kEnd = "; End of the generated list.\n";
  const size_t begin = manual.find(kBegin);
  const size_t end = manual.find(kEnd, begin);
  if (end == std::string::npos)
    throw sys::Error("the man page lacks the comments that mark its list of keys");
  return manual.substr(0, begin + kBegin.size()) + key_list() + manual.substr(end);
}

}  // namespace jail::policy
