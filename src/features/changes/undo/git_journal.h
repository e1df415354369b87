// Works out what one of git's writes does to refs, reflogs or the index, just before it is made and
// while git holds its lock. It runs in the supervisor, for GitRecorder. The files are untrusted.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "features/changes/undo/git_dirs.h"
#include "sys/fd.h"

namespace jail::changes::undo {

/// A method that returns false has noted nothing: the write is not one that git would make, or
/// cannot be told in git's terms. `source` is the file that is about to be renamed into place.
class GitJournal {
 public:
  bool replace_ref(const GitPath& ref, const std::string& source);
  bool remove_ref(const GitPath& ref);
  bool replace_packed_refs(const std::string& git_dir, const std::string& source);
  bool replace_table_list(const std::string& git_dir, const std::string& source);
  bool is_listed_table(const GitPath& table);

  /// A `source` of "" stands for a log that is deleted or moved away.
  bool replace_log(const GitPath& log, const std::string& source);
  /// git has yet to write the entry at `offset`, so settle() reads it.
  void append_to_log(const GitPath& log, off_t offset);
  /// Whatever is appended to the log of the ref from now on is someone else's.
  void unlock_ref(const GitPath& lock);

  /// Only opens the two files. settle() compares them, when the command has gone on.
  bool replace_index(const std::string& git_dir, const std::string& source);

  /// Notes the commit, if a loose object that has just been linked or renamed into place is one.
  void note_if_commit(const GitPath& file);

  /// Finishes the work that append_to_log() and replace_index() have put off. Call it before each
  /// write.
  void settle();
  GitChanges take() { return std::exchange(changes_, {}); }

 private:
  struct IndexPair {
    std::string git_dir;
    sys::Fd before;
    sys::Fd after;
  };
  void note_refs(const std::string& git_dir, const git::Refs& values);
  void note_log(const RefKey& key, const git::Reflog& before, const git::Reflog& after);
  void note_index(IndexPair pair);

  RefReader refs_;
  std::map<RefKey, off_t> appends_;
  std::optional<IndexPair> index_;
  GitChanges changes_;
};

}  // namespace jail::changes::undo
