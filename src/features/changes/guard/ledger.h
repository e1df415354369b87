// Locks, loads and saves the guard's records for one project. The supervisor and subcommands
// outside the jail use it. The records are in jail's state folder, which no command can write, and
// so are trusted.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "features/changes/guard/edit.h"
#include "features/changes/guard/records.h"

namespace jail::changes::guard {

/// All that the guard keeps for one project, locked against other runs while this exists.
class Ledger {
 public:
  Ledger(const host::User& user, const std::string& project);

  const host::User& user() const { return user_; }
  const Store& store() const { return store_; }
  const Editor& editor() const { return editor_; }

  std::optional<Baseline> baseline() const;
  void save(const Baseline& baseline) const;
  void drop_baseline() const;

  std::string run_folder(const std::string& session) const;
  /// Makes the run's folder. The run counts as live for as long as the result is open.
  sys::Fd open_run(const std::string& session) const;
  void save(const Run& run) const;
  void drop_run(const std::string& session) const;
  bool has_runs() const;
  /// Runs whose supervisor died before it could settle them.
  std::vector<Run> dead_runs() const;

  /// Oldest first.
  std::vector<Held> held() const;
  /// Adds to what the run holds. It is on the disk when this returns.
  void hold(const Run& run, const std::vector<Change>& changes) const;
  /// Replaces the record; one without changes is removed.
  void save(const Held& held) const;

  /// Blobs that commits made in a jail put at guarded paths, and that the user has not had yet.
  std::set<std::string> unreviewed() const;
  void save_unreviewed(const std::set<std::string>& blobs) const;

 private:
  const host::User& user_;
  std::string path_;
  sys::Fd folder_;
  sys::Fd lock_;
  Store store_;
  Editor editor_;
};

/// The project's .jail.toml as the baseline has it, if runs are live or unsettled. Takes no lock.
std::optional<std::string> baseline_profile(const host::User& user, const std::string& project);

}  // namespace jail::changes::guard
