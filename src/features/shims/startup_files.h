// Puts a folder first on PATH in the start-up files of sh, bash, zsh and fish, and takes it out
// again. `jail shims` runs this. The files are the user's own, or root's.
#pragma once

#include "host/user.h"

namespace jail::shims {

/// Each returns the files that it has changed. Root's are those that every user's shell reads.
sys::Strings add_to_path(const host::User& user, const std::string& folder);
sys::Strings remove_from_path(const host::User& user);

}  // namespace jail::shims
