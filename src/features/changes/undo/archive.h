// A project's stored undo records, drafts and named snapshots, with their locks. The supervisor and
// subcommands such as `jail undo` use it, outside the jail. Only jail writes the records, but a
// command chose the paths and contents that they describe.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "features/changes/guard/guarding.h"
#include "features/changes/undo/codec.h"
#include "features/changes/undo/git_change.h"
#include "features/changes/undo/scan.h"
#include "features/changes/undo/shared_store.h"
#include "host/project.h"
#include "host/relocation.h"

namespace jail::changes::undo {

/// Who made a set of changes, and when.
struct Label {
  std::string session;
  std::string name;  ///< The session's --name, or "".
  std::string command;
  int64_t started = 0;
  int64_t ended = 0;  ///< 0 while it is going on, or if it was cut short.

  int64_t latest() const { return ended != 0 ? ended : started; }
  void fields(auto& codec) { codec(session, name, command, started, ended); }
};

/// How a session was started, so that a fork can be started the same way.
struct Launch {
  sys::Strings options;
  sys::Strings argv;

  void fields(auto& codec) { codec(options, argv); }
  void relocate(const host::Relocation& today);
};

using guard::Guarding;

/// Rewrites the paths for a project that has been renamed, and sorts the changes again.
void relocate_changes(Changes& changes, const host::Relocation& today);

/// A run, an undo or an apply that has changed the host's project, and so can be undone.
struct Record {
  static constexpr const char* kKind = "record";

  Label label;
  Launch launch;        ///< Empty unless it is a run.
  std::string part_of;  ///< For an undo of some paths only: the session that they came from.
  std::string draft;    ///< For an apply, and for an undo of one: the draft's name.
  /// The guard's patterns, if a run without mounts was going on. The old content of a guarded file
  /// may then be that run's version, which nobody has reviewed.
  Guarding unreviewed;
  sys::Strings roots;
  /// `skip` lists the skipped folders in which the run wrote. The rest, and `trees`, are set only
  /// in version 1, which found a run's changes by comparing two scans.
  ScanRules rules;
  std::vector<Item> trees;
  Changes changes;
  GitChanges git;  ///< Stored from version 2, in which `changes` leaves these out.
  /// Not stored. Version 1 compared two scans, so it also has what the user changed meanwhile.
  bool is_from_scans = false;

  void relocate(const host::Relocation& today);
  bool is_empty() const { return changes.empty() && git.empty(); }
  bool is_run() const { return !launch.argv.empty(); }
  void fields(auto& codec) {
    codec(label, launch, part_of, draft, unreviewed, roots, rules, trees, changes);
    if (codec.version() >= 2) codec(git);
    is_from_scans = codec.version() < 2;
  }
};

/// The folders that make up a project: its own, and its repository if that lies elsewhere. None
/// for the project "", which stands for the runs that had no project.
sys::Strings roots_of(const host::Project& project);

/// One project's snapshots. While this exists, nothing in it is pruned.
class Archive {
 public:
  Archive(const host::User& user, host::Project project);
  /// The archive in a state folder, whatever project that is for. It serves only for pruning.
  Archive(const host::User& user, const std::string& state);

  const host::User& user() const { return user_; }
  const host::Project& project() const { return project_; }
  /// The project's state folder.
  const std::string& path() const { return path_; }
  int folder() const { return folder_.get(); }
  const Objects& objects() const { return store_->objects(); }
  const SharedStore& store() const { return *store_; }
  /// The archives of the other projects that use the same store. They serve only for pruning.
  std::vector<Archive> sharers() const;
  /// The owner to give the files that jail makes in the project or in a draft.
  host::Ids owner() const { return owner_; }

  /// Records a folder, reading only what has changed since it was last recorded by these rules, or
  /// since the tree `previous`.
  Scan scan(const std::string& root, const ScanRules& rules, const Progress& progress,
            const Item* previous = nullptr) const;
  static constexpr const char* kCaches = "snapshots/caches";
  /// The trees that scan() starts from.
  std::vector<Item> cached_trees(int64_t unless_older_than) const;

  /// Reads the file `name` in the project's state folder; empty if it is missing. If the project
  /// has been renamed since, its paths get today's names.
  template <class T>
  std::optional<T> load(const std::string& name) const {
    const auto bytes = read(name, SIZE_MAX);
    std::optional<T> value;
    if (bytes) Decoder(T::kKind, *bytes, path_ + "/" + name)(value.emplace());
    if constexpr (requires { value->roots; }) {
      if (!value) return value;
      const host::Relocation today(user_, project_.root.real, value->roots);
      for (auto& root : value->roots) root = today(root);
      if (!today.is_empty()) value->relocate(today);
    }
    return value;
  }
  /// Reads no more than the label, which comes first.
  std::optional<Label> load_label(const char* kind, const std::string& name) const;
  template <class T>
  void save(const std::string& name, T& value, bool durably = false) const {
    write(
        name, T::kKind, [&](Encoder& encoder) { encoder(value); }, durably);
  }
  void remove(const std::string& name) const;

  /// Oldest first.
  std::vector<Label> records() const;
  /// Returns `now`, or a time after the latest record's, so that records keep their order when the
  /// clock is set back.
  int64_t next_time(int64_t now) const;
  /// What load() does to the paths of a session's record.
  host::Relocation relocation_of(const std::string& session) const;
  static std::string record_file(const std::string& session) {
    return "snapshots/records/" + session;
  }
  /// Exists until the record is finished, and is locked while its process lives.
  static std::string live_file(const std::string& session) { return "snapshots/live/" + session; }

  /// Locks the file `name` in the state folder. Without `wait`, the result is empty if another
  /// process holds the lock.
  sys::Fd lock(const std::string& name, bool wait) const;

 private:
  Archive(const host::User& user, std::string state, std::shared_ptr<const SharedStore> store);

  std::optional<std::string> read(const std::string& name, size_t most) const;
  void write(const std::string& name, const char* kind, const std::function<void(Encoder&)>& encode,
             bool durably) const;

  const host::User& user_;
  host::Project project_;
  std::string path_;
  sys::Fd folder_;
  std::shared_ptr<const SharedStore> store_;
  host::Ids owner_;
};

}  // namespace jail::changes::undo
