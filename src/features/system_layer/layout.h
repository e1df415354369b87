// Where a run's system layer is kept, and which mounts make it up. The process that makes the plan
// works this out from the system beneath the layer, which is trusted. It changes nothing.
#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"
#include "sys/error.h"
#include "sys/fd.h"

namespace jail::system_layer {

/// One mount of the layer.
struct Part {
  enum class Kind : uint8_t {
    /// An overlay on that folder of the system beneath.
    overlay,
    /// The kernel refuses such an overlay if there are mounts in the folder. This one lies on a
    /// copy of the folder's files, and each folder in it is a Part.
    split,
    /// The same for /etc, which is small enough to be copied whole.
    copy,
    /// A folder of the layer's own. The host's /var is not shown, as in any other jail.
    own,
  };

  std::string path;
  Kind kind = Kind::overlay;
};

struct Layout {
  std::string base;     ///< The root folder of the system beneath: "/" for the host's.
  std::string archive;  ///< The tar archive that is unpacked into `base`, or "".
  std::string folder;   ///< Holds the layer's generations.
  /// Changes whenever the packages beneath do. The layer has a generation for each stamp.
  std::string stamp;
  std::vector<Part> parts;  ///< Parents first.
  std::vector<sys::Link> links;

  bool is_on_host() const { return base == "/"; }
  std::string generation() const { return folder + "/" + stamp; }
  /// Where the system beneath has `path`.
  std::string beneath(const std::string& path) const { return is_on_host() ? path : base + path; }
  /// The innermost part that holds `path`, or null.
  const Part* part_of(std::string_view path) const;
  /// Where the layer keeps its own version of `path`, which must lie in a part.
  std::string above(const std::string& path) const;
};

/// Throws if system.root names nothing that can be used. While its archive is not unpacked, the
/// result has only /var for a part.
Layout lay_out(const plan::PartialPlan& plan);

bool has_apt(const Layout& layout);

/// The folder for what all projects share: skeletons and unpacked archives.
std::string shared_folder(const host::User& user);
/// The folder with the layers of the project's runs. If `draft` names a fork, it is that fork's
/// own.
std::string layers_folder(const host::User& user, const std::optional<host::Project>& project,
                          const std::string& draft);
std::string layers_of_fork(const host::User& user, const std::string& root,
                           const std::string& name);
/// The path is relative to the project's state folder.
inline std::string layers_of_snapshot(const std::string& name) {
  return "snapshots/systems/" + name;
}

/// A text that changes when the file or folder does.
std::string stamp_of(const std::string& path);
/// Enough of a hash to tell texts apart in a file's name.
std::string short_hash(const std::string& text);

}  // namespace jail::system_layer
