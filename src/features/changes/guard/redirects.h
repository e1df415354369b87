// Tells whether a change to git's configuration would make a branch of the user's push or fetch
// somewhere else. It runs in the supervisor and in `jail apply`. The changes are the command's, and
// are not trusted.
#pragma once

#include <map>
#include <set>
#include <string>

#include "git/config.h"
#include "host/user.h"

namespace jail::changes::guard {

/// A change is compared with the user's own settings, and not with what the same run has made of
/// them. So a command can edit a remote that it has added, and cannot replace one in two steps.
class Redirects {
 public:
  explicit Redirects(const host::User& user) : user_(user) {}

  /// Notes the branches that the repository has, unless it has done so before. Call this before
  /// the command writes there.
  void note_branches(const std::string& git_dir);
  /// Takes those out of `changes`, to the configuration at `path`, that redirect. The rest count as
  /// the run's from now on.
  void filter(const std::string& path, git::Settings& changes);
  /// The keys that went with a branch of the user's, for each file, if the branch is there again.
  std::map<std::string, git::Settings> take_lost_keys();

 private:
  struct Edit {
    sys::Strings users;
    sys::Strings runs;
  };

  const host::User& user_;
  std::map<std::string, std::set<std::string>> branches_;     ///< By the common git directory.
  std::map<std::string, std::map<std::string, Edit>> edits_;  ///< By the file, then by the key.
};

}  // namespace jail::changes::guard
