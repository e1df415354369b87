// The places where credentials are usually kept, which `jail why` and `jail learn` never advise
// anyone to grant. It runs in those subcommands and in the supervisor. A command may have chosen
// the paths, which are absolute and free of links, and are only compared as text.
#pragma once

#include <string>

#include "sys/text.h"

namespace jail::explain {

/// True for a file or folder where keys, tokens or a shell's history are kept, and for all within
/// it.
bool is_credential_store(const std::string& path, const std::string& home);
/// True for a folder that contains one of the usual credential stores, whether or not that store
/// exists.
bool holds_credential_store(const std::string& path, const std::string& home);

}  // namespace jail::explain
