// The two ways in which the command comes to see its own version of a guarded file. The supervisor
// uses one of them for each run. The command's versions and the host's folders are untrusted.
#pragma once

#include <functional>
#include <memory>
#include <set>

#include "features/changes/guard/masked_files.h"
#include "features/changes/guard/run_folder.h"

namespace jail::changes::guard {

/// Each method saves the shadow before it touches the host, so that a kill leaves nothing unknown.
class View {
 public:
  virtual ~View() = default;

  /// What the command sees at a path that has no shadow.
  virtual Version original(const std::string& path) const = 0;
  /// For a shadow of Role::masked that begins now.
  virtual Masking masking_of(const std::string& /*path*/) const { return {}; }
  /// Makes `version` the command's.
  virtual void show(Shadow& shadow, const Version& version) = 0;
  /// The host has got the command's version, which the command goes on seeing as the same inode.
  virtual void keep(Shadow& /*shadow*/) {}
  /// The file on the host that holds the command's version, which it is about to write.
  virtual std::string open(Shadow& shadow) = 0;
  /// False while the command has that file open for writing, or if that cannot be told.
  virtual bool close(Shadow& shadow, bool has_command_ended) = 0;
  /// Merges in what the user has changed at the path. False if that is impossible. The command then
  /// sees the user's file, and the shadow only keeps its version for review.
  virtual bool follow_host(Shadow& shadow) = 0;
  /// Removes the command's version from the host, so that the command sees the host's file again.
  virtual void withdraw(Shadow& shadow) = 0;

  /// From now on filters() is true for this git configuration, which has a mask over it.
  virtual void filter(const std::string& /*path*/) {}
  /// True if the command must never see the host's own file.
  virtual bool filters(const std::string& /*path*/) const { return false; }
  /// Call the first before a write to `path`; it is true if it has changed what is there. Call the
  /// second after a folder has been renamed.
  virtual bool make_way(const std::string& /*path*/) { return false; }
  virtual void move(const std::string& /*from*/, const std::string& /*to*/) {}
  /// Follows the user's changes to whatever else the view has mounted.
  virtual void refresh() {}
  /// Call the first when the jail has ended, and the second when every shadow is withdrawn.
  virtual void end_mounts() {}
  virtual void finish() {}
};

/// Makes a `change` to `path` on the host, and has it recorded as the run's. `was_missing` says
/// that at most a placeholder is there.
using Recorder = std::function<void(const std::string& path, bool was_missing,
                                    const std::function<void()>& change)>;

/// Mounts a file of the host's over a path of the host's, as the jail shows it, and takes it off.
struct Mounter {
  std::function<void(const std::string& source, const std::string& path)> mount;
  std::function<void(const std::string& path)> unmount;
  /// False if the jail shows another file than `source` at `path`.
  std::function<bool(const std::string& source, const std::string& path)> shows;
};

/// The configuration files of the project's repository and of its submodules.
std::set<std::string> own_configs(const host::Project& project);

/// The host never has the command's version: a private copy is mounted over the file. The git
/// configurations in `filtered` are shown without their credentials. `masked` is null for a run
/// that was killed.
std::unique_ptr<View> make_mounted_view(RunFolder& run, const Rules& rules, Mounter mounter,
                                        std::set<std::string> filtered, Recorder record,
                                        const MaskedFiles* masked);

/// For a jail without mounts. The command writes the host's file, and it is put back at the end.
/// `problems` gets what could not be.
std::unique_ptr<View> make_in_place_view(RunFolder& run, sys::Strings& problems);

}  // namespace jail::changes::guard
