#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "policy/value.h"

/// Other programs' settings files, all read as JSON values.
namespace jail::host {

using Json = nlohmann::json;

/// A date, inf and nan, which JSON lacks, become binary values that hold their TOML spelling.
Json to_json(const policy::Value& value);

/// JSON, with the comments, closing commas, bare names and single quotes that agents accept. A
/// discarded value if broken.
Json parse_loose_json(std::string_view text);

/// TOML or JSON, by the file's name. A discarded value if broken.
Json parse_document(const std::string& name, const std::string& text);
std::string print_document(const std::string& name, const Json& object);
std::string print_toml(const policy::Value& table);
/// On one line.
std::string print_toml_value(const policy::Value& value);

/// NAME, if `text` is no more than $NAME, ${NAME} or {env:NAME}; otherwise "".
std::string variable_in(std::string_view text);

/// Reads a TOML or JSON file, by its name. A discarded value if it is missing or broken.
Json read_document(const std::string& name, const std::string& real_path);

}  // namespace jail::host
