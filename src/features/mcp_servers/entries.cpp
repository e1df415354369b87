#include "features/mcp_servers/entries.h"

#include <fcntl.h>

#include "host/distrust.h"
#include "host/document_cache.h"
#include "host/search_path.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::mcp_servers {
namespace {

// Limits for a file that a command could have written. It is read only to tell the user what its
// servers lack, and to turn servers off.
constexpr off_t kMaxDistrustedSize = 1 << 20;
constexpr size_t kMaxDistrustedMembers = 200;

}  // namespace

std::vector<sys::Resolved> EntryReader::files_of(const policy::Setting& setting) const {
  std::vector<sys::Resolved> files;
  if (const size_t star = setting.file.find('*'); star != std::string::npos) {
    const size_t slash = setting.file.rfind('/', star);
    const sys::Resolved top = plan_.paths.host_copy(setting.file.substr(0, slash));
    if (!top.is_directory()) return files;
    for (const auto& file : host::matching_paths(top.real, setting.file.substr(slash + 1)))
      files.push_back(sys::resolve(file));
  } else if (!setting.file.empty()) {
    files.push_back(plan_.paths.host_copy(setting.file));
  }
  if (setting.argument.empty()) return files;
  bool is_value = false;
  for (std::string word : plan_.request.argv) {
    if (word.starts_with(setting.argument + "=")) {
      word.erase(0, setting.argument.size() + 1);
    } else if (word.starts_with('-') || !is_value) {
      is_value = word == setting.argument;
      continue;
    }
    if (word.starts_with('@')) word.erase(0, 1);
    files.push_back(sys::resolve(sys::join_path(plan_.request.current_directory(), word)));
  }
  return files;
}

std::vector<Entry> EntryReader::at(const std::vector<policy::Setting>& settings) {
  std::vector<Entry> entries;
  for (const auto& setting : settings) {
    host::Json::json_pointer pointer;
    for (const auto& name : sys::split(setting.key, '.'))
      pointer.push_back(name == "$PROJECT" ? plan_.paths.project() : name);
    for (const auto& file : files_of(setting)) {
      if (file.kind != sys::Resolved::Kind::file || plan_.paths.planted_link(file) != nullptr)
        continue;
      const auto distrust = [&] { return host::Distrust(plan_.paths).of(file); };
      const auto info = sys::stat_at(AT_FDCWD, file.real);
      if (!info || (info->st_size > kMaxDistrustedSize && distrust())) continue;
      auto& document = documents_[file.real];
      try {
        if (!document)
          document =
              host::shared_document(setting.file.empty() ? file.real : setting.file, file.real);
      } catch (const sys::Error&) {
        continue;
      }
      if (document->contains(pointer))
        entries.push_back({file.real, pointer, document->at(pointer), distrust()});
    }
  }
  return entries;
}

std::vector<Entry> EntryReader::members_at(const std::vector<policy::Setting>& settings) {
  std::vector<Entry> members;
  for (const Entry& table : at(settings)) {
    if (!table.value.is_object()) continue;
    size_t count = 0;
    for (const auto& member : table.value.items()) {
      if (table.distrust && ++count > kMaxDistrustedMembers) break;
      members.push_back({table.file, table.pointer / member.key(), member.value(), table.distrust});
    }
  }
  return members;
}

sys::Strings words_in(const host::Json& value) {
  sys::Strings words;
  // The library iterates over a scalar as over a list of one entry.
  for (const host::Json& item : value) {
    if (item.is_string()) words.push_back(item.get<std::string>());
    if (item.is_number() || item.is_boolean()) words.push_back(item.dump());
  }
  return words;
}

sys::Strings words_at(const host::Json& table, const std::string& key) {
  return table.contains(key) ? words_in(table.at(key)) : sys::Strings();
}

sys::Strings command_line(const host::Json& server) {
  sys::Strings words = words_at(server, "command");
  if (!words.empty()) sys::append(words, words_at(server, "args"));
  return words;
}

}  // namespace jail::mcp_servers
