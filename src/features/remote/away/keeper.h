// The keeper: the parent of a remote run's supervisor, on the other machine. It saves the command's
// output and status, and passes its input on, so that none of these depends on a connection. It
// reads no secret. It trusts home, and only copies what the command prints.
#pragma once

#include <string>

#include "sandbox/inheritance.h"

namespace jail::remote {

/// Its stdin is the channel on which Start comes, and its stdout holds the run's lock.
[[noreturn]] void keep_run(const std::string& session, const sandbox::Inheritance& inherited);

}  // namespace jail::remote
