// Recognises the scripts of `jail shims`, which start jail. They are skipped on PATH, or jail would
// start itself in an endless loop. Any process may use this, on paths that it trusts.
#pragma once

#include <string>

namespace jail::host {

/// The folder's name in jail's configuration, the user's or the system's.
constexpr const char* kShimFolder = "shims";

inline bool is_shim_folder(std::string_view path) {
  return path.ends_with("/jail/shims") || path.ends_with("/jail/shims/");
}

/// Jail's configuration may be a link to a folder of any name, so this goes by the file's text.
bool is_shim(const std::string& real_path);

constexpr std::string_view kShimHead = "#!/bin/sh\n# Made by `jail shims install`, version 1.\n";

}  // namespace jail::host
