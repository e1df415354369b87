// A tool's parameters: the JSON Schema that describes them, and the check of a call against them.
// The server runs it. The arguments come from the client and are not trusted.
#pragma once

#include <span>

#include "features/tool_server/protocol.h"

namespace jail::tool_server {

struct Parameter {
  enum class Type {
    text,     ///< A string of at most `most` bytes.
    word,     ///< The same, without NUL.
    words,    ///< At most `most` strings without NUL. If it is required, at least one.
    integer,  ///< From 1 to `most`.
    flag,
  };

  const char* name;
  Type type;
  const char* description;
  int64_t most = 0;
  int64_t usual = 0;  ///< An integer's default.
  bool is_required = false;
};
using Parameters = std::span<const Parameter>;

Json schema_of(Parameters parameters);

/// Returns an object with every parameter, in which those that were left out are empty or have
/// their default. Throws sys::Error if an argument is unknown, missing or not as described.
Json check_arguments(Parameters parameters, const Json& given);

/// The start of the client's text in quotes, for a message.
std::string in_quotes(const std::string& text);

}  // namespace jail::tool_server
