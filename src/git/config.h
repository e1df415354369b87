// Parses and edits git's configuration files, reading them as git does. It runs in the supervisor
// and in subcommands outside the jail. The text is untrusted: a command can write a repository's
// configuration, or its private copy.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sys/text.h"

namespace jail::git {

struct ConfigEntry {
  /// "section.name" or "section.subsection.name". Only the subsection can have capitals.
  std::string key;
  std::string value;
  size_t begin = 0;  ///< The entry's byte range in the text.
  size_t end = 0;
};

struct Config {
  std::vector<ConfigEntry> entries;
  /// The section headers. Each `key` is "section" or "section.subsection".
  std::vector<ConfigEntry> headers;
};

/// Empty if git would refuse the text, or if there is any doubt how git would read it.
std::optional<Config> parse_config(std::string_view text);

/// Each key's values in order. In a set of changes, no values means that the key is unset.
using Settings = std::map<std::string, sys::Strings>;

Settings settings_of(const Config& config);
/// Empty if there is no text, or it does not parse.
std::optional<Settings> settings_in(const std::optional<std::string>& text);
/// The last value of `key`, or "".
std::string value_of(const Settings& settings, const std::string& key);
Settings changes_between(const Settings& before, const Settings& after);
/// The keys that differ. A text that does not parse counts as having no keys.
sys::Strings keys_between(const std::optional<std::string>& before,
                          const std::optional<std::string>& after);

/// `text`, which must parse, with the changes made and all else as it was.
std::string with_changes(std::string text, const Settings& changes);
/// The text of one entry, with its section header.
std::string print_entry(const std::string& key, const std::string& value);

std::string section_of(const std::string& key);
std::string subsection_of(const std::string& key);
std::string variable_of(const std::string& key);

}  // namespace jail::git
