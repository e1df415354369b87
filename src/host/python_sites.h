// Finds the folders that `pip install -e` and other .pth files add to what a Python program
// imports. host/taint uses it, in the supervisor. The files that it reads are the user's own.
#pragma once

#include <string>

#include "host/user.h"
#include "sys/text.h"

namespace jail::host {

/// Empty unless `program` is a Python interpreter, or a script whose "#!" line starts one. Python
/// runs a sitecustomize.py from such a folder whatever the program imports.
sys::Strings added_python_paths(const std::string& program, const User& user,
                                const sys::Environment& environment);

}  // namespace jail::host
