// Builds the jail's root filesystem. Init runs it in the new mount namespace, before it drops its
// capabilities. The LaunchSpec is trusted, but an earlier command may have written to the project
// and the private home, so paths are opened without following symlinks.
#pragma once

#include <vector>

#include "plan/launch_spec.h"
#include "sandbox/landlock.h"
#include "sys/fd.h"

namespace jail::sandbox {

/// Starts from an empty tmpfs, and makes the LaunchSpec's mounts in order. Each mount gets its
/// Landlock rule as it is made.
class Root {
 public:
  explicit Root(Landlock& landlock);

  void build(const plan::LaunchSpec& spec);

  /// Calls pivot_root(2) into the new root, and detaches the host's.
  void enter();

  /// The ephemeral home without the mounts in it; empty if the home is persistent.
  sys::Fd take_bare_home() { return std::move(bare_home_); }
  sys::Fd take_staging_dir() { return std::move(staging_dir_); }

 private:
  void add(const plan::Mount& mount, bool as_root);
  void add_pins(const sys::Strings& paths);
  sys::Fd make_tree(const plan::Mount& mount);
  sys::Fd open_target(const plan::Mount& mount, bool directory);
  sys::Fd open_target_on_system(const plan::Mount& mount, bool directory);
  sys::Fd make_link(const plan::Mount& mount);
  void attach_system(const std::string& socket);
  void finish_system();

  void restrict_proc(int proc, bool as_root);

  Landlock& landlock_;
  sys::Fd root_;
  // A folder that a later mount hides, so that the command cannot see into it.
  sys::Fd staging_dir_;
  sys::Fd bare_home_;
  std::vector<sys::Fd> to_make_read_only_;
  // Only with a plan::System: its tree, and each mount that may get masks later.
  sys::Fd system_;
  std::vector<sys::Fd> to_share_;
};

}  // namespace jail::sandbox
