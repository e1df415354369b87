// Parses package managers' configuration files (INI, YAML, TOML, XML and Java's properties) into
// trees, and prints them again. It runs in the process that makes the plan, on the user's own
// files, which are trusted but may be malformed.
#pragma once

#include <string>

#include "features/toolchains/settings.h"
#include "policy/value.h"

namespace jail::toolchains {

/// A table, which is empty if the text is broken: the tool that owns it will say what is wrong.
policy::Value parse_config(ConfigFormat format, const std::string& text);
std::string print_config(ConfigFormat format, const policy::Value& table);

/// Reads elements and ignores attributes. An element that repeats gives a key that repeats.
policy::Value parse_xml(const std::string& text);
std::string print_xml(const policy::Value& table);

/// Reads maps, and lists of scalars, in block and flow style; no anchors and no block scalars. It
/// also reads Yarn 1's lines of a key and a value with no colon.
policy::Value parse_yaml(const std::string& text);
std::string print_yaml(const policy::Value& table, const std::string& indent = "");

struct NetrcEntry {
  std::string machine;
  std::string login;
  std::string password;
};
/// Leaves out the default entry, which is for any host.
std::vector<NetrcEntry> parse_netrc(const std::string& text);

/// A value without its quotes, or without the comment after it.
std::string unquoted(std::string_view text);
policy::Value text_value(std::string key, std::string text);

}  // namespace jail::toolchains
