#pragma once

#include <sys/stat.h>

#include <string>
#include <vector>

#include "sys/files.h"

namespace jail::host {

/// The entries of the folder at `path`, whose status is `info`. A run searches its project three
/// times, so a listing is remembered for as long as the folder's ctime, which no command can set,
/// shows that it holds.
std::vector<sys::Entry> list_folder(const std::string& path, const struct stat& info);

}  // namespace jail::host
