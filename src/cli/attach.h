#pragma once

#include "sandbox/inheritance.h"
#include "sys/fd.h"

#include <string>

namespace jail::cli {

/// Throws unless stdin and stdout are a terminal.
void require_terminal(const sandbox::Inheritance& inherited);

/// For --attach: is the first viewer of session `id`, at the other end of `stream`.
int view_from_start(const std::string& id, sys::Fd stream);

}  // namespace jail::cli
