#include "policy/key_docs.h"

#include <map>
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
  if (&type == &types::kBoolean) return "_boolean_";
  if (!type.syntax.empty()) return std::string(type.syntax);
  if (type.entry != nullptr) {
    const std::string entry = syntax_of(*type.entry);
    return sys::format("{}[{}...]", type.or_single ? entry + " | " : "", entry);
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

/// The values that an untrusted project may give the key, found by asking the row's own function.
/// Empty if it may give any or none.
sys::Strings untrusted_values(const Key& key) {
  sys::Strings allowed;
  if (key.tightens == always || key.tightens == never) return allowed;
  for (const Value& value : possible_values(*key.type)) {
    if (!key.tightens(value)) continue;
    allowed.push_back(value.type == Value::Type::string ? sys::format("\"{}\"", value.text)
                                                        : value.text);
  }
  if (allowed.empty()) {
    throw sys::Error(
        sys::format("cannot tell which values of {} an untrusted project may set", key.path));
  }
  return allowed;
}

/// The subsections that say which keys need no trust, and which need no entry in a ceiling.
std::string exceptions() {
  std::map<std::string, sys::Strings> untrusted;
  sys::Strings open;
  for (const Key& key : all_keys()) {
    const std::string name = sys::format("*{}*", key.path);
    if (key.tightens == always) untrusted["Any value"].push_back(name);
    for (const auto& value : untrusted_values(key)) untrusted["The value " + value].push_back(name);
    if (key.lowers != nullptr)
      untrusted["Anything stricter than the earlier layers"].push_back(name);
    if (key.bound.is_choice) open.push_back(name);
  }
  std::string text = "## What an untrusted project may set\n\n";
  for (const auto& [values, names] : untrusted)
    text += sys::format("{}\n\t{}\n\n", values, sys::join(names, ", "));
  return sys::format("{}## Open under a ceiling that does not name them\n\n{}\n\n", text,
                     sys::join(open, ", "));
}

bool is_list_of_tables(const Key& key) { return !listed_members(*key.type).empty(); }

/// Writes the man page's entries. A member that two tables share is described under the first.
class Entries {
 public:
  /// The members of the keys in `left_to_schema` are not listed.
  explicit Entries(sys::Strings left_to_schema) : left_to_schema_(std::move(left_to_schema)) {}

  std::string of(const Key& key) {
    const std::string path(key.path);
    const std::string heading = is_list_of_tables(key)
                                    ? sys::format("\\[[*{}*]]", path)
                                    : sys::format("*{}* = {}", path, syntax_of(*key.type));
    if (sys::contains(left_to_schema_, path))
      return entry("", heading, std::string(key.description) + " Its keys are in the schema.");
    return entry("", heading, key.description) + members("\t", path, *key.type);
  }

 private:
  static std::string entry(const std::string& indent, const std::string& heading,
                           std::string_view text) {
    return sys::format("{0}{1}\n{0}\t{2}\n\n", indent, heading, to_scdoc(text));
  }

  std::string members(const std::string& indent, const std::string& table, const ValueType& type) {
    std::string text;
    std::map<std::string, sys::Strings> shared;
    for (const Member& member : listed_members(type)) {
      const std::string name = sys::format("*{}*", member.name);
      const std::string required = member.required ? " (required)" : "";
      const auto [first, is_new] =
          first_table_.emplace(name + std::string(member.description), table);
      if (!is_new) {
        shared[first->second].push_back(name + required);
        continue;
      }
      text += entry(indent, sys::format("{} = {}{}", name, syntax_of(*member.type), required),
                    member.description);
      text += members(indent + "\t", sys::format("{}.{}", table, member.name), *member.type);
    }
    for (const auto& [other, names] : shared)
      text += entry(indent, sys::join(names, ", "), sys::format("As in `{}`.", other));
    return text;
  }

  sys::Strings left_to_schema_;
  std::map<std::string, std::string> first_table_;  ///< By a member's name and description.
};

std::string subsection_title(const Key& key) {
  const std::string section = section_of(key);
  if (!section.empty()) return sys::format("[{}]", section);
  return is_list_of_tables(key) ? sys::format("[[{}]]", key.path) : "Top-level keys";
}

/// One subsection for each TOML table, in the order in which the rows first name them.
std::string key_list(Entries entries) {
  sys::Strings titles;
  for (const Key& key : all_keys()) {
    std::string title = subsection_title(key);
    if (!sys::contains(titles, title)) titles.push_back(std::move(title));
  }
  std::string list;
  for (const auto& title : titles) {
    list += sys::format("## {}\n\n", title);
    for (const Key& key : all_keys()) {
      if (subsection_title(key) == title) list += entries.of(key);
    }
  }
  return list + exceptions();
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
  constexpr std::string_view kLeftOut = "; Left to the schema: ";
  sys::Strings left_to_schema;
  for (const auto& line : sys::split(manual, '\n')) {
    if (line.starts_with(kLeftOut)) left_to_schema = sys::split(line.substr(kLeftOut.size()), ' ');
  }
  return manual.substr(0, begin + kBegin.size()) + key_list(Entries(left_to_schema)) +
         manual.substr(end);
}

}  // namespace jail::policy
