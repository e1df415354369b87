// Parses package managers' configuration files (INI, YAML, TOML and XML) into trees, and prints
// them again. It runs in the process that makes the plan, on the user's own files, which are
// trusted but may be malformed.
#pragma once

#include <string>

#include "features/toolchains/settings.h"
#include "policy/value.h"

namespace jail::toolchains {

/// A table, which is empty if the text is broken: the tool that owns it will say what is wrong.
/// Of YAML, only top-level scalars and lists of scalars are read.
policy::Value parse_config(ConfigFormat format, const std::string& text);
std::string print_config(ConfigFormat format, const policy::Value& table);

/// Reads elements and ignores attributes. An element that repeats gives a key that repeats.
policy::Value parse_xml(const std::string& text);
std::string print_xml(const policy::Value& table);

policy::Value text_value(std::string key, std::string text);

}  // namespace jail::toolchains
