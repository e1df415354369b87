#include "features/ssh/client_config.h"

#include <algorithm>

#include "features/ssh/host_names.h"
#include "host/distrust.h"
#include "host/search_path.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::ssh {
namespace {

constexpr size_t kMaxIncludeDepth = 16;  // As in ssh.
constexpr size_t kMaxFiles = 1000;

/// The keyword, in lower case, and its arguments. Empty for a comment or an unclosed quote.
sys::Strings words_of(std::string_view line) {
  line = sys::trim(line);
  const size_t end = line.find_first_of(" \t=");
  if (end == std::string_view::npos || line.starts_with('#')) return {};
  sys::Strings words = {sys::lower(line.substr(0, end))};
  line = sys::trim(line.substr(end));
  if (line.starts_with('=')) line.remove_prefix(1);

  char quote = 0;
  bool in_word = false;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (quote == 0 && (c == ' ' || c == '\t')) {
      in_word = false;
      continue;
    }
    if (!in_word && c == '#') break;
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && line.find_first_of("\\\"' ", i + 1) == i + 1) {
      words.back() += line[++i];
    } else if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  return quote == 0 ? words : sys::Strings{};
}

}  // namespace

std::string HostFiles::read(const sys::Resolved& path) const {
  if (!path.exists()) return "";
  if (!path.links.empty() && host::Distrust(paths).planted_link(path) != nullptr) return "";
  if (hide.reason(path.real, false) != nullptr) return "";
  return sys::read_settings_file(path.real);
}

Config::Config(const HostFiles& files, const std::string& file)
    : files_(files), folder_(sys::parent_of(file)) {
  parse(files.read(sys::resolve(file)), {});
}

std::string Config::value(const std::string& name, std::string_view keyword) const {
  const auto holds = [&](const sys::Strings& patterns) { return matches_list(patterns, name); };
  for (const auto& setting : settings_) {
    if (setting.keyword == keyword && std::ranges::all_of(setting.conditions, holds)) {
      return setting.value;
    }
  }
  return "";
}

void Config::parse(const std::string& text, const Conditions& outer) {
  Conditions conditions = outer;
  conditions.push_back({"*"});
  for (const auto& line : sys::split(text, '\n')) {
    const sys::Strings words = words_of(line);
    if (words.size() < 2) continue;
    const std::string& keyword = words.front();
    const sys::Strings arguments(words.begin() + 1, words.end());
    if (keyword == "host") {
      conditions.back() = arguments;
      for (const auto& name : arguments) {
        if (!is_pattern(name) && !sys::contains(names_, name)) names_.push_back(name);
      }
    } else if (keyword == "match") {
      conditions.back() =
          sys::lower(arguments.front()) == "all" ? sys::Strings{"*"} : sys::Strings{};
    } else if (keyword == "include") {
      for (const auto& pattern : arguments) include(pattern, conditions);
    } else {
      settings_.push_back({conditions, keyword, arguments.front()});
    }
  }
}

void Config::include(const std::string& pattern, const Conditions& conditions) {
  if (conditions.size() > kMaxIncludeDepth) return;
  for (const auto& file : host::expand_glob(files_.paths.user().expand(pattern, folder_))) {
    const sys::Resolved path = sys::resolve(file);
    if (!path.exists() || path.is_directory() || ++files_read_ > kMaxFiles) continue;
    const std::string text = files_.read(path);
    included_[path.real] = text;
    parse(text, conditions);
  }
}

}  // namespace jail::ssh
