#include "features/changes/guard/records.h"

#include <fcntl.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sys/format.h"

namespace jail::changes::guard {

NLOHMANN_JSON_SERIALIZE_ENUM(Content::Type, {{Content::Type::missing, "missing"},
                                             {Content::Type::file, "file"},
                                             {Content::Type::link, "link"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Role, {{Role::plain, "plain"},
                                    {Role::config, "config"},
                                    {Role::pointer, "pointer"},
                                    {Role::commondir, "commondir"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Content, type, mode, object)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(File, role, content)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Guarded, role, is_directory, identity, blocked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rules, project, git_dir, common_dir, guard, unguard, skip,
                                   for_agent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inventory, guarded, files, git_dirs, searched, sealed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Baseline, rules, started, inventory, tips, skipped_by_git)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shadow, path, copy, role, given, shown_through)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, session, command, shadows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Change, path, role, before, after, reverted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Held, session, command, time, changes)

namespace {

using Json = nlohmann::json;
constexpr int kFormat = 1;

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

std::string to_text(const Baseline& baseline) { return print(baseline); }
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
    if (record.at("format") != kFormat)
      throw sys::Error(sys::format("{} was written by a later jail", place()), "upgrade jail");
    if (!is_sound(record)) throw damaged();
    if (!is_ascii(text)) recode(record, narrow);
    return record.get<Record>();
  } catch (const Json::exception&) {
    throw damaged();
  }
}

template std::optional<Baseline> read_record(int, const std::string&);
template std::optional<Run> read_record(int, const std::string&);
template std::optional<Held> read_record(int, const std::string&);

}  // namespace jail::changes::guard
