// Copies files and trees for a layer. The supervisor, `jail fork` and sudo's leader run it. What it
// copies may be the command's, so it follows no symlink.
#pragma once

#include <sys/stat.h>

#include <string>

namespace jail::system_layer {

/// Makes `new_name` in `to` like the file, symlink or whiteout `name` in `from`, of which `info` is
/// the status. The copy of a file is empty if it cannot be read, or without `with_content`.
void copy_entry(int from, const std::string& name, const struct stat& info, int to,
                const std::string& new_name, bool with_content = true);

/// Copies all that is in the folder `from`, with overlayfs's marks, into the folder `to`.
void copy_contents(int from, int to, int depth = 0);

/// Sets whether overlayfs ignores what lower layers have in this folder, which is open for reading.
void set_opaque(int folder, bool is_opaque);

}  // namespace jail::system_layer
