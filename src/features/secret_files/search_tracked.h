// Says which files git tracks because the user wants it to. It runs outside the jail. git's index
// is untrusted: a command can add any path to it, also one at which the user will only later save a
// secret. So jail notes, for each repository, which paths came into the index while a run could
// write it. docs/formats.md describes the files.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "host/user.h"
#include "sys/fd.h"
#include "sys/text.h"

namespace jail::secret_files {

/// The folder for these notes and for the cache of listings. Free of links.
std::string search_store(const host::User& user);
/// Only a run makes it, so that `jail explain` leaves no state behind.
void make_search_store(const host::User& user);

/// Those of `paths`, which lie beneath the work tree or folder `top`, that count as tracked: the
/// index has the file's exact content, or the user has put the path there and it is not `known` as
/// a secret file.
std::set<std::string> tracked_among(const host::User& user, const std::string& top,
                                    const sys::Strings& paths, const std::set<std::string>& known);

/// The stable_hash() of each path that the user has put into the index of `work_tree`, sorted. The
/// search need not look at these files.
std::vector<uint64_t> tracked_by_user(const host::User& user, const std::string& work_tree);

/// Until finish(), each path that is added to the index of these repositories counts as added by a
/// command. If the run is killed, that lasts until the next run has finished.
class IndexLease {
 public:
  /// A command is about to be able to write the folders `roots`, and the `work_trees` in them.
  IndexLease(const host::User& user, const sys::Strings& roots, const sys::Strings& work_trees);
  void finish();

 private:
  struct Repository {
    std::string git_dir;
    std::string common_dir;
    std::string name;
  };

  sys::Fd store_;
  sys::Fd locks_;
  std::vector<Repository> repositories_;
};

/// Call this before `jail apply` puts a command's version of the index into `git_dir`.
void note_applied_index(const host::User& user, const std::string& git_dir);

}  // namespace jail::secret_files
