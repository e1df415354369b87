// Tells a system call that failed for lack of resources from one that found a file missing or
// forbidden, so that jail fails closed. Any process may use it; its only input is errno.
#pragma once

#include <string>
#include <string_view>

namespace jail::sys {

/// Call this after a failure that would be read as "missing" or "not allowed". It throws like
/// throw_errno() if errno reports a fault instead: no memory, no file descriptors, or an I/O error.
/// Taking a fault for "missing" would leave a file unhidden, so every function in files.h and
/// resolve.h that can return an empty result calls this first.
void throw_if_fault(std::string_view action, std::string_view object = {});

/// access(2), which throws on a fault.
bool can_access(const std::string& path, int rights);

}  // namespace jail::sys
