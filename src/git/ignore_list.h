// The list of ignored files that git has in a jail, which holds the hidden files so that
// `git add -A` works. The supervisor writes it. The names are untrusted.
#pragma once

#include <string>

namespace jail::git {

/// The file, relative to the jail's run folder.
constexpr const char* kIgnoreList = "git/ignore";

/// The line that ignores `path`, in the innermost work tree at or beneath the folder `top`.
std::string ignore_line(const std::string& path, const std::string& top);

}  // namespace jail::git
