// Shows a detached session on the user's terminal. It runs in `jail attach` and `jail --attach`,
// outside any jail. Its options are trusted; the output that it relays is the command's.
#pragma once

#include "sandbox/inheritance.h"
#include "sys/fd.h"

#include <string>

namespace jail::cli {

/// Throws unless stdin and stdout are a terminal.
void require_terminal(const sandbox::Inheritance& inherited);

/// For --attach: shows session `id` as its first viewer, which is already connected through
/// `stream`.
int view_from_start(const std::string& id, sys::Fd stream);

}  // namespace jail::cli
