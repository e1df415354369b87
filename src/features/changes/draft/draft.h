// A draft: a version of the project that a command changes while the host's files stay as they are.
// The supervisor and subcommands such as `jail apply` use it, outside the jail. Its stored State is
// jail's own, but the files in its layers are untrusted: the command wrote them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "features/changes/draft/layout.h"
#include "features/changes/undo/archive.h"

namespace jail::changes::draft {

using undo::Archive;
using undo::Change;
using undo::Changes;
using undo::Item;
using undo::Launch;

/// A secret file, of which the draft's layer has a masked copy.
struct MaskedPath {
  std::string path;
  uint8_t syntax = 0;  ///< A secret_files::Syntax.

  void fields(auto& codec) { codec(path, syntax); }
};

struct State {
  static constexpr const char* kKind = "draft";

  /// The label of its latest run. The name in it is the draft's, and is never empty.
  undo::Label label;
  std::string session_name;  ///< The --name of that run, or "".
  Launch launch;
  int64_t created = 0;
  bool has_home = false;
  sys::Strings roots;
  /// For each root, 1 if its layer is a whole copy, as no overlay could be mounted.
  std::vector<uint8_t> copies;
  /// The user did not ask for this draft: it stands in for the write monitor.
  bool applies_at_exit = false;
  /// The commit that the host had checked out when the draft's changes began, or "".
  std::string start;
  undo::Guarding guarding;
  /// Each path that its layers hold or delete. `before` is what the host had when the draft first
  /// touched it, and `after` is what the draft has. An `after` of type `skipped` means that the
  /// host's own file still shows through.
  Changes known;
  /// The `before` that each path in `known` had until it was last applied, for an undo of that.
  Changes unapplied;
  std::vector<MaskedPath> masked;

  void relocate(const host::Relocation& today) {
    launch.relocate(today);
    undo::relocate_changes(known, today);
    undo::relocate_changes(unapplied, today);
    for (MaskedPath& file : masked) file.path = today(file.path);
  }
  void fields(auto& codec) {
    uint8_t has_only_copies = 0;  // Version 1 had no other kind of copy.
    codec(label, launch, created, has_only_copies, has_home, roots, guarding, known);
    if (codec.version() >= 2)
      codec(session_name, copies, applies_at_exit, start, unapplied, masked);
    copies.resize(roots.size(), has_only_copies);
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
  std::string place_of(const std::string& path) const { return layout().place_of(path); }
  Layout layout() const { return {folder(), state_.roots}; }
  /// True if `path` lies in a root whose layer is a whole copy.
  bool is_copied(const std::string& path) const;
  /// The entry in State::known if the draft has changed or deleted `path`, or else null.
  const Change* own_change(const std::string& path) const;
  /// The draft's version of `path`, as of the last refresh(). A file has its `source`.
  Item view(const std::string& path) const;

  /// Brings State::known up to date with the layers.
  void refresh();
  /// The draft's changes that the host does not have yet, as of the last refresh().
  Changes changes() const;
  /// With `applied`, records that the host has been given the `after` of each change, and has it
  /// or has merged it. Otherwise `changes` were made by the undo of an apply.
  void agree_on(const Changes& changes, bool applied);

  void save();
  void remove();

 private:
  const Archive& archive_;
  sys::Fd lock_;
  State state_;
};

}  // namespace jail::changes::draft
