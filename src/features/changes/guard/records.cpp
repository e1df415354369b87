#include "features/changes/guard/records.h"

#include <fcntl.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "features/changes/guard/format1.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::changes::guard {

NLOHMANN_JSON_SERIALIZE_ENUM(FileType, {{FileType::missing, "missing"},
                                        {FileType::file, "file"},
                                        {FileType::link, "link"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Role, {{Role::plain, "plain"},
                                    {Role::config, "config"},
                                    {Role::pointer, "pointer"},
                                    {Role::commondir, "commondir"},
                                    {Role::sequencer, "sequencer"},
                                    {Role::masked, "masked"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Content, type, mode, object)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Guarding, guard, unguard, skip)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tips, ids, guarding, submodules)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Masking, syntax, mtime)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shadow, id, path, role, before, after, copy, is_removed, is_open,
                                   made_from, left_with, masking)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, session, command, roots, guarding, is_in_place, excludes,
                                   pending)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Change, path, role, before, after, masking)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Held, session, command, time, changes, roots)

namespace format1 {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(File, role, content)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Guarded, blocked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inventory, guarded, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Baseline, rules, started, inventory, tips, skipped_by_git)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shadow, path, copy, role, given, shown_through)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, session, command, shadows)
}  // namespace format1

namespace {

using Json = nlohmann::json;
constexpr int kFormat = 2;

// A path is any bytes and JSON is Unicode, so each byte is stored as the code point of its value.
std::string widen(const std::string& bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) text += static_cast<char>(0xc0 | byte >> 6);
    text += static_cast<char>(byte < 0x80 ? byte : byte & 0xbf);
  }
  return text;
}

std::string narrow(const std::string& text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<unsigned char>(text[i]);
    bytes += static_cast<char>(lead < 0x80 ? lead : lead << 6 | (text[++i] & 0x3f));
  }
  return bytes;
}

void recode(Json& value, std::string (*convert)(const std::string&)) {
  if (value.is_string()) value = convert(value.get_ref<const std::string&>());
  if (!value.is_structured()) return;
  for (auto& member : value) recode(member, convert);
  if (!value.is_object()) return;
  Json renamed = Json::object();
  for (auto member = value.begin(); member != value.end(); ++member)
    renamed[convert(member.key())] = std::move(*member);
  value = std::move(renamed);
}

bool is_ascii(const std::string& text) {
  return std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x80; });
}

/// Records are shallow and their numbers whole. The library would cast any float to an integer.
bool is_sound(const Json& value, int levels_left = 16) {
  if (!value.is_structured()) return !value.is_number_float();
  return levels_left > 0 && std::all_of(value.begin(), value.end(), [&](const Json& member) {
           return is_sound(member, levels_left - 1);
         });
}

std::string print(Json record) {
  record["format"] = kFormat;
  std::string text = record.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (is_ascii(text)) return text + "\n";
  recode(record, widen);
  return record.dump() + "\n";
}

}  // namespace

std::string to_text(const Tips& tips) { return print(tips); }
std::string to_text(const Shadow& shadow) { return print(shadow); }
std::string to_text(const Run& run) { return print(run); }
std::string to_text(const Held& held) { return print(held); }

template <class Record>
std::optional<Record> read_record(int dir, const std::string& file) {
  const sys::Fd fd = sys::try_open(dir, file, O_RDONLY);
  // A power cut can leave the newest file empty.
  const std::string text = fd ? sys::read_all(fd.get(), file, SIZE_MAX) : "";
  if (text.empty()) return {};
  const auto place = [&] { return sys::read_link(AT_FDCWD, sys::proc_path(fd.get())); };
  const auto damaged = [&] {
    return sys::Error(sys::format("{} is damaged", place()),
                      "check the project's hooks and settings by hand, then remove that file");
  };
  try {
    Json record = Json::parse(text);
    const bool is_format_1 = record.at("format") == 1;
    if (!is_format_1 && record.at("format") != kFormat)
      throw sys::Error(sys::format("{} was written by a later version of jail", place()),
                       "upgrade jail");
    if (!is_sound(record)) throw damaged();
    if (!is_ascii(text)) recode(record, narrow);
    if (is_format_1 && std::is_same_v<Record, Run>) return {};
    if (std::is_same_v<Record, Tips>) record.emplace("submodules", Json::object());
    if (is_format_1 && std::is_same_v<Record, Held>) {
      record["roots"] = Json::array();
      for (auto& change : record.at("changes")) change["masking"] = Masking();
    }
    return record.get<Record>();
  } catch (const Json::exception&) {
    throw damaged();
  }
}

template std::optional<format1::Baseline> read_record(int, const std::string&);
template std::optional<format1::Run> read_record(int, const std::string&);
template std::optional<Tips> read_record(int, const std::string&);
template std::optional<Shadow> read_record(int, const std::string&);
template std::optional<Run> read_record(int, const std::string&);
template std::optional<Held> read_record(int, const std::string&);

}  // namespace jail::changes::guard
