// Parses the other machine's JSON into a value of a known shape, so that its readers need not check
// any type. It runs on your machine, and the text is hostile.
#pragma once

#include "supervisor/session/rpc.h"

namespace jail::remote {

using supervisor::Json;

/// The result has exactly the members and types of `shape`, and takes from `shape` each value that
/// `text` lacks. A list in `shape` has one entry, which is the shape of every entry. A null stands
/// for a number or null. Throws sys::Error if `text` is nested too deeply.
Json parse_shaped(const std::string& text, const Json& shape);

}  // namespace jail::remote
