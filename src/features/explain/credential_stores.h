#pragma once

#include <string>

#include "sys/text.h"

/// The places that jail never advises anyone to grant. Paths are absolute and free of links.
namespace jail::explain {

/// True for a file or folder where keys, tokens or a history are kept, and for all within it.
bool is_credential_store(const std::string& path, const std::string& home);
/// True for a folder that such a place would lie in, whether or not it exists.
bool holds_credential_store(const std::string& path, const std::string& home);
/// The usual stores in the home, from "~".
const sys::Strings& home_credential_stores();

}  // namespace jail::explain
