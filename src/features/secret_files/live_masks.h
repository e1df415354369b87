// Puts masks over the host's files in a running jail, and takes them off. The supervisor runs it.
// It opens each path in the jail without following a symlink, as the command may be changing it.
#pragma once

#include <map>

#include "plan/launch_spec.h"
#include "sandbox/jail.h"

namespace jail::secret_files {

/// Each method takes a path of the host's, and acts on every place at which the jail shows it.
class LiveMasks {
 public:
  /// Copies go into `run_folder`, which is in memory.
  LiveMasks(const sandbox::Jail& jail, int run_folder) : jail_(jail), run_folder_(run_folder) {}

  /// Uses the mounts of `spec` from now on.
  void adopt(const plan::LaunchSpec& spec);

  /// In order of precedence, where a file has several places.
  enum class Outcome {
    not_shown,  ///< The jail does not show the host's file.
    unchanged,
    masked,
    not_yet,  ///< The place cannot be reached now. Try again later.
  };
  /// Makes it unreadable. Another mask that is there already stays, unless `replaces`.
  Outcome hide(const std::string& path, bool replaces) const;
  /// Shows `text` in its place, or makes it unreadable if there is no room for that. A copy that
  /// the guard has mounted stays, as that follows the user's file by itself.
  Outcome show(const std::string& path, const std::string& text);
  /// True if the top mount is a mask or a masked copy. A copy that the guard has mounted is
  /// neither.
  bool is_masked(const std::string& path) const;
  /// Unmounts what hide() or show() has mounted.
  void lift(const std::string& path);

 private:
  sys::Strings places_of(const std::string& path) const;
  sys::Fd open_place(const std::string& place) const;
  bool is_mask(int top) const;
  /// The copy that is mounted at `top`, or -1.
  int copy_at(const std::string& place, int top) const;
  int make_copy(const std::string& place, const std::string& text);

  struct Copy {
    std::string name;
    sys::Fd file;
  };

  const sandbox::Jail& jail_;
  int run_folder_;
  bool is_monitored_ = false;
  std::vector<plan::Mount> mounts_;
  std::map<std::string, Copy> copies_;  ///< By place.
};

}  // namespace jail::secret_files
