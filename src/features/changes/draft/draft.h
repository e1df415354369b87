#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/changes/undo/archive.h"

/// Drafts: versions of the project that the host's files know nothing of.
namespace jail::changes::draft {

using undo::Archive;
using undo::Change;
using undo::Changes;
using undo::Item;
using undo::Launch;

struct State {
  static constexpr const char* kKind = "draft";

  undo::Label label;  ///< Of its latest run. The name is the draft's, and is never empty.
  Launch launch;
  int64_t created = 0;
  bool is_copy = false;  ///< Its layers are whole copies, as no overlay could be mounted.
  bool has_home = false;
  sys::Strings roots;
  undo::Guarding guarding;
  /// Each path that its layers hold or hide: what the host had when the draft first touched it, and
  /// what the draft has. An `after` of type skipped means that the host's own still shows.
  Changes known;

  void fields(auto& codec) {
    codec(label, launch, created, is_copy, has_home, roots, guarding, known);
  }
};

class Draft {
 public:
  /// Oldest first.
  static std::vector<undo::Label> list(const Archive& archive);
  /// Waits for other commands that work on the draft, but not for one that runs in it. A name that
  /// is new gives an empty draft, which exists once it is saved.
  Draft(const Archive& archive, const std::string& name);

  static std::string file_of(const std::string& name) { return "drafts/" + name + "/state"; }
  /// The lock that a running session holds; empty if one does.
  sys::Fd occupy() const;

  const Archive& archive() const { return archive_; }
  State& state() { return state_; }
  const State& state() const { return state_; }
  bool is_new() const { return state_.created == 0; }
  std::string folder() const;
  std::string home() const { return folder() + "/home"; }
  /// The folder that holds `files`, which stand over root number `index`, and the overlay's `work`.
  std::string layer(size_t index) const;
  /// Where the draft keeps its version of `path`.
  std::string place_of(const std::string& path) const;

  /// Brings State::known up to date with the layers.
  void refresh();
  /// What it has changed and the host does not have yet, as of the last refresh().
  Changes changes() const;
  /// Notes that the host now has these items: the draft's own if `applied`.
  void agree_on(const Changes& changes, bool applied);

  void save();
  void remove();

 private:
  const Archive& archive_;
  sys::Fd lock_;
  State state_;
};

}  // namespace jail::changes::draft
