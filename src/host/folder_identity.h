// Tells a folder from every other, whatever it is called, so that a project keeps its state when it
// is renamed. It runs outside the jail. A command cannot choose any part of a folder's identity.
#pragma once

#include <optional>
#include <string>

namespace jail::host {

/// The inode number of the folder at `real_path`, with its birth time or else its file handle,
/// since a deleted folder's number is used again. The device number is no part of it, because that
/// can change at a restart. "" on a filesystem that has no lasting identities. Empty if there is no
/// such folder.
std::optional<std::string> identity_of_folder(const std::string& real_path);

}  // namespace jail::host
