// Parses and prints JSON-RPC messages for both editor protocols. The confined relay process runs
// this on hostile bytes, and prints anew all that it passes on, so that no other parser can read it
// differently. ide_lock.cpp also parses an IDE's lock file with it.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "host/json_access.h"
#include "sys/text.h"

namespace jail::editors {

using host::member;
using Json = nlohmann::json;

constexpr size_t kMaxRpcSize = size_t{64} << 20;

/// What a filter makes of one message.
struct Routed {
  sys::Strings to_editor;
  sys::Strings to_agent;
  sys::Strings notes;  ///< For the user.
};

/// Null if `text` is not JSON, or is nested too deeply.
Json parse_json(std::string text);
std::string print_json(const Json& value);

/// A request, notification or response with only the members that JSON-RPC defines; else null.
Json as_message(const Json& value);

/// The string that is the member of that name; "" for anything else.
std::string text_at(const Json& object, const char* name);
/// An object with those members of `object` that are named.
Json only(const Json& object, std::initializer_list<const char*> names);
/// The entries of a list; none for anything else.
const Json::array_t& entries(const Json& list);

std::string result_for(const Json& request, Json result);
/// Answers a request with an error. A notification gets no answer.
void refuse(const Json& request, const std::string& why, sys::Strings& answers);

}  // namespace jail::editors
