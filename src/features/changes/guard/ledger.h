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
  const std::string& project() const { return project_; }
  int folder() const { return folder_.get(); }
  const Store& store() const;
  Editor editor() const;

  /// Oldest first, and with what live runs have written so far.
  std::vector<Held> held() const;
  /// What has been put on the record for that run.
  std::vector<Change> held_by(const std::string& session) const {
    return load_held(session).value_or(Held()).changes;
  }
  /// Adds to what the run holds. It is on the disk when this returns.
  void hold(const Run& run, const std::vector<Change>& changes) const;
  /// Takes changes out of the record, once they are applied or are not wanted.
  void release(const std::string& session, const std::vector<Change>& changes,
               bool are_applied) const;

  /// The lines of a small list in the project's state folder.
  std::set<std::string> list(const std::string& name) const;
  void save_list(const std::string& name, const std::set<std::string>& lines) const;

  /// Blobs that commits made in a jail put at guarded paths, and that the user has not had yet.
  std::set<std::string> unreviewed() const { return list("unreviewed"); }
  void save_unreviewed(const std::set<std::string>& blobs) const { save_list("unreviewed", blobs); }

 private:
  std::optional<Held> load_held(const std::string& session) const;
  void save(const Held& held) const;

  const host::User& user_;
  std::string project_;
  sys::Fd folder_;
  sys::Fd lock_;
  mutable std::optional<Store> store_;
};

}  // namespace jail::changes::guard
