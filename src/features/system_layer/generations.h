// The stored form of a layer; docs/formats.md describes it. A layer has a *generation* for each
// state of the system beneath, so that it hides no upgrade of the host's. The supervisor, `jail
// snapshot` and `jail fork` run this. The files in `upper` are the command's, and are not trusted.
#pragma once

#include "features/system_layer/layout.h"

namespace jail::system_layer {

// Files in a generation's folder.
/// The folder with a file for each sudo that has not ended well. Its helper holds a lock on it.
constexpr const char* kBusyFolder = "busy";
/// The boot id, while the layer has writes that may not be on the disk.
constexpr const char* kUnsyncedFile = "unsynced";
/// Arguments for `apt-get install` that restore the packages of an earlier generation.
constexpr const char* kRestoreFile = "restore";
/// The name of that generation, if it holds nothing but packages.
constexpr const char* kPreviousFile = "previous";

/// In /var: root's home, and its own versions of these files of /etc.
constexpr const char* kRootFolder = "/var/lib/jail";
constexpr const char* kAccountFiles[] = {"passwd", "group",   "shadow",   "gshadow",  "passwd-",
                                         "group-", "shadow-", "gshadow-", ".pwd.lock"};

/// Holds shared locks, so that neither the layer nor this generation is removed.
struct Generation {
  sys::Fd layer;
  sys::Fd folder;
};

/// Makes the generation if it is missing, and tells the user which files of the previous one are
/// not restored.
Generation lease_generation(const host::User& user, const Layout& layout);
/// Removes a generation of the layer, unless a run is using it.
void remove_generation(const Layout& layout, const std::string& name);
/// Call this before root writes. The holder removes the mark once it has synced the layer.
void mark_unsynced(int generation);
/// Called at the end of a run.
void release_generation(int generation);

/// The folder of the generation that was last used, or "".
std::string current_generation(const std::string& layer);

/// Makes `to` a copy of `from`, which is a folder of layers or missing.
void copy_layers(const host::User& user, const std::string& from, const std::string& to);

/// `error`, which came from storing or mounting the layer, with its fix.
sys::Error with_layer_fix(const sys::Error& error);

}  // namespace jail::system_layer
