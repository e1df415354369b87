// Reads and prints other programs' JSON and TOML settings files, all as JSON values. It runs in the
// supervisor and in subcommands outside the jail. A file in the private home or the project is
// untrusted, so nesting is limited.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "policy/value.h"

namespace jail::host {

using Json = nlohmann::json;

constexpr size_t kMaxDocumentSize = size_t{128} << 20;  // Agents keep their history in these.

/// TOML's dates, inf and nan, which JSON lacks, become binary values that hold their TOML spelling.
Json to_json(const policy::Value& value);

/// Parses JSON with the comments, trailing commas, unquoted keys and single quotes that agents
/// accept. If the text is invalid, the result's is_discarded() is true.
Json parse_loose_json(std::string_view text);

/// Parses TOML or JSON, by the extension of `name`. If the text is invalid, the result's
/// is_discarded() is true.
Json parse_document(const std::string& name, const std::string& text);
/// The reason why parse_document() returns no table, such as "is not valid TOML at line 3". It
/// quotes no text.
std::string why_invalid(const std::string& name, const std::string& text);
std::string print_document(const std::string& name, const Json& object);
std::string print_toml(const policy::Value& table);
/// Prints the value on one line.
std::string print_toml_value(const policy::Value& value);

/// NAME, if `text` is no more than $NAME, ${NAME} or {env:NAME}; otherwise "".
std::string variable_in(std::string_view text);

/// Reads a file and parses it like parse_document(). A missing file counts as invalid.
Json read_document(const std::string& name, const std::string& real_path);

}  // namespace jail::host
