#include "features/conversations/records.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "features/conversations/folders.h"
#include "host/document.h"
#include "policy/pattern.h"
#include "sys/uuid.h"

namespace jail::conversations {
namespace {

/// Agents find some keys by their place in the line.
using Record = nlohmann::ordered_json;

bool record_matches(const policy::Value& when, const host::Json& value) {
  using Type = policy::Value::Type;
  if (value.is_array() && when.type == Type::table && when.find("each") != nullptr) {
    return !value.empty() && std::all_of(value.begin(), value.end(), [&](const host::Json& entry) {
      return record_matches(when.require("each"), entry);
    });
  }
  if (when.type == Type::list)
    return std::ranges::any_of(when.items, [&](auto& one) { return record_matches(one, value); });
  if (when.type == Type::table) {
    return value.is_object() && std::ranges::all_of(when.items, [&](const policy::Value& member) {
             return value.contains(member.key) && record_matches(member, value[member.key]);
           });
  }
  if (!value.is_string()) return false;
  const auto& text = value.get_ref<const std::string&>();
  if (text.find('\0') != std::string::npos) return false;
  return when.text == "$UUID" ? sys::is_uuid(text) : policy::matches_name(when.text, text);
}

void keep_key(const host::Json& from, std::span<const std::string> names, Record& to) {
  if (names.empty() || !from.is_object() || !from.contains(names[0])) return;
  const host::Json& member = from[names[0]];
  if (names.size() == 1) {
    to[names[0]] = member;
  } else if (member.is_object()) {
    if (!to[names[0]].is_object()) to[names[0]] = Record::object();
    keep_key(member, names.subspan(1), to[names[0]]);
  }
}

void enforce(const policy::Value& set, const std::string& id, const std::string& directory,
             Record& to) {
  if (set.type != policy::Value::Type::table) {
    to = set.text == "$ID"          ? Record(id)
         : set.text == "$DIRECTORY" ? Record(directory)
                                    : Record(host::to_json(set));
    return;
  }
  if (!to.is_object()) to = Record::object();
  for (const policy::Value& member : set.items) enforce(member, id, directory, to[member.key]);
}

}  // namespace

PassedRecords filter_records(const LogKind& kind, std::string_view lines, const std::string& id,
                             const std::string& directory) {
  PassedRecords passed;
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    const host::Json record = line.starts_with('{') ? host::parse_loose_json(line) : host::Json();
    const auto rule = std::ranges::find_if(
        kind.records, [&](const RecordRule& one) { return record_matches(one.when, record); });
    std::string text;
    if (rule != kind.records.end() && !rule->keep.empty()) {
      Record kept = Record::object();
      for (const std::string& key : rule->keep) keep_key(record, sys::split(key, '.'), kept);
      enforce(rule->set, id, directory, kept);
      text = kept.dump(-1, ' ', false, Record::error_handler_t::replace);
      ++passed.count;
    }
    if (kind.keeps_offsets) text.resize(std::max(text.size(), line.size()), ' ');
    if (kind.keeps_offsets || !text.empty()) passed.lines += text + "\n";
  }
  return passed;
}

}  // namespace jail::conversations
