#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sys/text.h"

/// git's configuration files, read as git reads them.
namespace jail::git {

struct ConfigEntry {
  std::string key;  ///< "section.name" or "section.subsection.name"; only the middle has capitals.
  std::string value;
  size_t begin = 0;  ///< Its bytes in the text.
  size_t end = 0;
};

struct Config {
  std::vector<ConfigEntry> entries;
  /// The section headers: `key` is what their entries' keys start with, less the dot.
  std::vector<ConfigEntry> headers;
};

/// Empty if git would refuse the text, or if there is any doubt how it would read it.
std::optional<Config> parse_config(std::string_view text);

/// Each key's values in order. In a set of changes, no values means that the key is unset.
using Settings = std::map<std::string, sys::Strings>;

Settings settings_of(const Config& config);
/// Empty if there is no text, or it does not parse.
std::optional<Settings> settings_in(const std::optional<std::string>& text);
/// The last value of `key`, or "".
std::string value_of(const Settings& settings, const std::string& key);
Settings changes_between(const Settings& before, const Settings& after);
/// The keys that differ. A text that does not parse has none.
sys::Strings keys_between(const std::optional<std::string>& before,
                          const std::optional<std::string>& after);

/// `text`, which must parse, with the changes made and all else as it was.
std::string with_changes(std::string text, const Settings& changes);
/// One entry under its own header.
std::string print_entry(const std::string& key, const std::string& value);

std::string section_of(const std::string& key);
std::string subsection_of(const std::string& key);
std::string variable_of(const std::string& key);

}  // namespace jail::git
