#include "features/profiles/import.h"

#include <unistr.h>

#include <nlohmann/json.hpp>

#include "features/profiles/import_rules.h"
#include "host/document.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::profiles {
namespace {

/// Windows PowerShell saves files as UTF-16.
std::string as_utf8(const std::string& text) {
  if (text.starts_with("\xef\xbb\xbf")) return text.substr(3);
  const bool big_endian = text.starts_with("\xfe\xff");
  if (!big_endian && !text.starts_with("\xff\xfe")) return text;
  std::vector<uint16_t> units;
  for (size_t i = 2; i + 1 < text.size(); i += 2) {
    units.push_back(static_cast<uint16_t>(static_cast<uint8_t>(text[big_endian ? i : i + 1]) << 8 |
                                          static_cast<uint8_t>(text[big_endian ? i + 1 : i])));
  }
  std::string result(units.size() * 3 + 1, '\0');
  size_t size = result.size();
  const bool valid = u16_to_u8(units.data(), units.size(),
                               reinterpret_cast<uint8_t*>(result.data()), &size) != nullptr;
  return valid ? result.substr(0, size) : text;
}

host::Json parse(const std::string& text, const std::string& name) {
  host::Json document = host::parse_loose_json(text);
  if (!document.is_discarded()) return document;
  std::string problem = "it is not JSON";
  try {
    std::ignore = host::Json::parse(text, nullptr, true, true);
  } catch (const host::Json::exception& error) {
    problem = error.what();
    problem = problem.substr(problem.find("] ") + 2, 200);
  }
  const bool curly = text.find("“") != std::string::npos || text.find("”") != std::string::npos;
  throw sys::Error(sys::format("{}: {}", name, problem),
                   curly ? "use straight quotes (\")" : "correct the JSON, and save it as UTF-8");
}

std::string spell(const host::Json& value) {
  return value.is_string() ? value.get<std::string>()
                           : value.dump(-1, ' ', true, host::Json::error_handler_t::replace);
}

/// Flattens the settings. Each is recognised by its last key alone, as the tables that hold them
/// have moved between releases.
void collect(const host::Json& table, const std::string& prefix, const std::string& file,
             std::vector<ForeignSetting>& settings) {
  for (const auto& member : table.items()) {
    const host::Json& value = member.value();
    ForeignSetting setting{prefix + member.key(), member.key()};
    if (value.is_null() || member.key() == "$schema") continue;
    if (value.is_object() && !is_foreign_list(member.key()) && member.key() != "ignoreViolations") {
      collect(value, setting.path + ".", file, settings);
      continue;
    }
    for (const host::Json& entry : value.is_array() ? value : host::Json::array({value})) {
      if (is_foreign_list(member.key()) && !entry.is_string()) {
        throw sys::Error(
            sys::format("{}: {} holds {}", file, setting.path, spell(entry).substr(0, 60)),
            "make it a list of strings");
      }
      setting.value = sys::trim(spell(entry));
      settings.push_back(setting);
    }
  }
}

bool has_foreign_key(const host::Json& table) {
  if (!table.is_object()) return false;
  for (auto member = table.begin(); member != table.end(); ++member) {
    if (is_foreign_key(member.key()) || has_foreign_key(*member)) return true;
  }
  return false;
}

}  // namespace

Imported import_settings(const std::string& text, const std::string& name, const std::string& home,
                         const std::string& project) {
  const host::Json document = parse(as_utf8(text), name);
  const bool is_claudes = document.is_object() && document.contains("sandbox");
  const host::Json& block = is_claudes ? document["sandbox"] : document;
  std::vector<ForeignSetting> settings;
  if (block.is_object()) collect(block, "", name, settings);
  if (!has_foreign_key(block) && !(is_claudes && block.contains("enabled"))) {
    throw sys::Error(name + " holds no sandbox settings in a format that jail knows",
                     "give sandbox-runtime's settings, or Claude Code's with a \"sandbox\" block");
  }
  if (is_claudes && document.contains("permissions"))
    settings.push_back({"permissions", "permissions"});
  // Claude Code lets commands write in the working folder; sandbox-runtime only where it is told.
  const bool writes_project = is_claudes || block.contains("enabled");
  return translate(settings, {name, home, project, writes_project});
}

}  // namespace jail::profiles
