// A cache of folder listings, for the searches of the project that the supervisor makes. The
// folders are untrusted, as a command can write them, so the cache relies only on their ctime,
// which no command can set.
#pragma once

#include <sys/stat.h>

#include <string>
#include <vector>

#include "sys/files.h"

namespace jail::host {

/// The entries of the folder at `path`, whose stat is `info`. A run searches its project three
/// times, so a listing is cached for as long as the folder's ctime stays the same.
std::vector<sys::Entry> list_folder(const std::string& path, const struct stat& info);

}  // namespace jail::host
