// A run's folder in the project's state, which holds its shadows so that they outlive a kill. The
// supervisor writes it, and other jail processes read it. The records are jail's own, but the
// command writes the copies.
#pragma once

#include <optional>
#include <vector>

#include "features/changes/guard/edit.h"
#include "features/changes/guard/records.h"

namespace jail::changes::guard {

class RunFolder {
 public:
  /// For a run that starts now. Nothing is made until something is saved.
  RunFolder(const host::User& user, Run run);
  /// The folders of the project's live and killed runs. Their paths follow a rename of the project.
  static std::vector<RunFolder> all(const host::User& user, const std::string& project);

  const host::User& user() const { return *user_; }
  const Run& run() const { return run_; }
  const std::string& project() const { return run_.roots.at(0); }
  const Store& store() const;
  Editor editor() const;
  /// The same for a change to `path` on the host. Its temporary file is noted first.
  Editor editor_at(const std::string& path);

  /// Makes the folder, unless it exists, and locks it: the run counts as live while this object
  /// does.
  void open();
  bool is_open() const { return static_cast<bool>(lock_); }
  /// Takes the lock of a run that was killed. False if it is live.
  bool take_over();
  void remove();

  void update(const std::function<void(Run&)>& change);
  void save(const Shadow& shadow);
  void erase(const Shadow& shadow) const;
  std::vector<Shadow> shadows() const;
  std::string path_of(const std::string& name) const { return path_ + "/" + name; }
  /// What the command has at the shadow's path.
  Version version_of(const Shadow& shadow) const;

  /// Notes the changes that the user applies or discards while the run lasts, so that they are not
  /// held again.
  void note_released(const std::vector<Change>& changes, bool are_applied) const;
  bool was_released(const Change& change) const {
    return was_applied(change) || has_mark(change, false);
  }
  bool was_applied(const Change& change) const { return has_mark(change, true); }

 private:
  bool has_mark(const Change& change, bool is_applied) const;

  const host::User* user_;
  Run run_;
  sys::Strings stored_roots_;
  std::string path_;
  sys::Fd lock_;
  mutable std::optional<Store> store_;
};

/// True if a run without mounts may have files of its own at guarded paths on the host.
bool has_runs_in_place(const host::User& user, const std::string& project,
                       const std::string& except_session);

/// The user's own .jail.toml, if such a run has changed it.
std::optional<std::string> profile_before_runs(const host::User& user, const std::string& project);

}  // namespace jail::changes::guard
