#pragma once

#include <string>
#include <vector>

#include "features/changes/draft/draft.h"

namespace jail::changes::draft {

/// What `jail snapshot` keeps: a session's files and private home at one moment, to fork from.
struct NamedSnapshot {
  static constexpr const char* kKind = "baseline";

  undo::Label label;
  Launch launch;
  undo::ScanRules rules;
  sys::Strings roots;
  std::vector<Item> trees;  ///< The host's files.
  Changes drafted;          ///< What the session's draft had changed in them.
  Item home;

  void fields(auto& codec) { codec(label, launch, rules, roots, trees, drafted, home); }

  static std::string file_of(const std::string& name) { return "snapshots/baselines/" + name; }
  static std::vector<undo::Label> list(const Archive& archive);
};

/// True if the project has a draft or a baseline of that name.
bool is_taken(const host::User& user, const std::string& project, const std::string& name);

/// Fills in the baseline's files. `draft` may be null and `home` empty. Returns what was left out.
sys::Strings take_snapshot(const Archive& archive, NamedSnapshot& snapshot, Draft* draft,
                           const std::string& home, const undo::Progress& progress);

/// What a new draft has to hold to be like this one, or like the baseline: its changes, and, with
/// the same item before and after, what the host has changed since.
Changes view_of(Draft& draft);
Changes view_of(const Archive& archive, const NamedSnapshot& snapshot,
                const undo::Progress& progress);

/// How the files in one view differ from those in `from`.
Changes compare_views(const Archive& archive, const Changes& from, const Changes& to);

/// Makes the folder `to` from a recorded tree, or from the folder `from`.
void restore_tree(const Archive& archive, const Item& tree, const std::string& to);
void copy_tree(const Archive& archive, const std::string& from, const std::string& to);

}  // namespace jail::changes::draft
