// Generates the JSON Schema of profiles, and the list of keys in jail-profile(5), from the key
// tables. Only jail-make-key-docs and the tests run this; `jail` never calls it. Its input is the
// source tree, which is trusted.
#pragma once

#include <string>

namespace jail::policy {

/// The content of docs/profile.schema.json.
std::string profile_schema();

/// The scdoc source `manual`, with the text between its two marker comments replaced by the list of
/// keys. A comment "; Left to the schema: KEY..." names the tables whose members are not listed.
/// Throws sys::Error if a marker is missing.
std::string with_key_list(const std::string& manual);

}  // namespace jail::policy
