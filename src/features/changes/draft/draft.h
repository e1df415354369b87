// A draft: a version of the project that a command changes while the host's files stay as they are.
// The supervisor and subcommands such as `jail apply` use it, outside the jail. Its stored State is
// jail's own, but the files in its layers are untrusted: the command wrote them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/changes/undo/archive.h"

namespace jail::changes::draft {

using undo::Archive;
using undo::Change;
using undo::Changes;
using undo::Item;
using undo::Launch;

struct State {
  static constexpr const char* kKind = "draft";

  /// The label of its latest run. The name in it is the draft's, and is never empty.
  undo::Label label;
  Launch launch;
  int64_t created = 0;
  bool is_copy = false;  ///< Its layers are whole copies, as no overlay could be mounted.
  bool has_home = false;
  sys::Strings roots;
  undo::Guarding guarding;
  /// Each path that its layers hold or delete. `before` is what the host had when the draft first
  /// touched it, and `after` is what the draft has. An `after` of type `skipped` means that the
  /// host's own file still shows through.
  Changes known;

  void relocate(const host::Relocation& today) {
    launch.relocate(today);
    undo::relocate_changes(known, today);
  }
  void fields(auto& codec) {
    codec(label, launch, created, is_copy, has_home, roots, guarding, known);
  }
};

class Draft {
 public:
  /// Oldest first.
  static std::vector<undo::Label> list(const Archive& archive);
  /// Opens and locks the draft. It waits for other `jail` subcommands that work on the draft, but
  /// not for a session that runs in it. A new name gives an empty draft, which exists once it is
  /// saved.
  Draft(const Archive& archive, const std::string& name);

  static std::string file_of(const std::string& name) { return "drafts/" + name + "/state"; }
  /// Takes the lock that marks the draft as in use by a session. Empty if another session has it.
  sys::Fd occupy() const;

  const Archive& archive() const { return archive_; }
  State& state() { return state_; }
  const State& state() const { return state_; }
  bool is_new() const { return state_.created == 0; }
  std::string folder() const;
  std::string home() const { return folder() + "/home"; }
  /// The folder of the layer for State::roots[index]. It holds `files`, the upper layer or the
  /// copy, and the overlay's `work`.
  std::string layer(size_t index) const;
  /// Where the draft keeps its version of `path`.
  std::string place_of(const std::string& path) const;

  /// Brings State::known up to date with the layers.
  void refresh();
  /// The draft's changes that the host does not have yet, as of the last refresh().
  Changes changes() const;
  /// Records that the host now has the `after` of each change. `applied` says that these came from
  /// the draft.
  void agree_on(const Changes& changes, bool applied);

  void save();
  void remove();

 private:
  const Archive& archive_;
  sys::Fd lock_;
  State state_;
};

}  // namespace jail::changes::draft
