// Named snapshots, which `jail snapshot` takes and `jail fork` starts new drafts from. It runs in
// those and other subcommands outside the jail. The files that it records and copies are untrusted,
// so no symlink among them is followed.
#pragma once

#include <string>
#include <vector>

#include "features/changes/draft/draft.h"

namespace jail::changes::draft {

/// A session's files and private home at one moment. The stored format calls it a baseline.
struct NamedSnapshot {
  static constexpr const char* kKind = "baseline";

  undo::Label label;
  Launch launch;
  undo::ScanRules rules;
  sys::Strings roots;
  std::vector<Item> trees;  ///< The host's files: one tree for each root.
  Changes drafted;          ///< What the session's draft had changed in those trees.
  Item home;

  void relocate(const host::Relocation& today) {
    launch.relocate(today);
    undo::relocate_changes(drafted, today);
  }
  void fields(auto& codec) { codec(label, launch, rules, roots, trees, drafted, home); }

  static std::string file_of(const std::string& name) { return "snapshots/baselines/" + name; }
  static std::vector<undo::Label> list(const Archive& archive);
};

/// True if the project has a draft or a named snapshot of that name.
bool is_taken(const host::User& user, const std::string& project, const std::string& name);

/// Records the files of `snapshot`. `draft` may be null and `home` empty. Returns the paths that
/// were left out.
sys::Strings take_snapshot(const Archive& archive, NamedSnapshot& snapshot, Draft* draft,
                           const std::string& home, const undo::Progress& progress);

/// A view is what a new draft has to hold to look like `draft` or `snapshot`. It has their changes.
/// For a path that the host has changed since the snapshot, it has the old item as both `before`
/// and `after`.
Changes view_of(Draft& draft);
Changes view_of(const Archive& archive, const NamedSnapshot& snapshot,
                const undo::Progress& progress);

/// The changes that lead from the files of the view `from` to those of the view `to`.
Changes compare_views(const Archive& archive, const Changes& from, const Changes& to);

/// Makes the folder `to` from a recorded tree, or from the folder `from`.
void restore_tree(const Archive& archive, const Item& tree, const std::string& to);
void copy_tree(const Archive& archive, const std::string& from, const std::string& to);

}  // namespace jail::changes::draft
