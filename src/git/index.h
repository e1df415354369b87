// Reads git's index and tips without starting git, which would take longer than starting the jail.
// It runs in the supervisor and in subcommands outside the jail. These files are untrusted: a
// command can write them.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "host/project.h"
#include "sys/fd.h"

namespace jail::git {

struct IndexEntry {
  std::string path;  ///< Relative to the top of the work tree.
  std::string id;    ///< Of its blob or commit. Hexadecimal, unless a function says otherwise.
  uint32_t mode = 0;
  uint32_t flags = 0;
  bool is_submodule = false;
  bool skips_work_tree = false;
  int64_t ctime = 0;  ///< Of the file when git last read it, in nanoseconds.

  /// 0, or 1 to 3 for the sides of a conflict.
  uint32_t stage() const { return flags >> 28 & 3; }
};

/// The index entries at or beneath any of `paths`, keyed by absolute path. Each path is looked up
/// in the repository that it lies in. A damaged index gives the entries that could be read.
std::map<std::string, IndexEntry> tracked_at(const std::string& project, const sys::Strings& paths);

/// The folders of the work tree `top` that hold a tracked file and have one of these names.
std::set<std::string> tracked_folders(const std::string& top, const sys::Strings& names);

/// Visits each entry of the repository's index, also if that is split. The ids are left in binary.
void each_tracked(const host::Repository& repository,
                  const std::function<void(const IndexEntry&)>& visit);

/// Visits the entries in one index file of the repository at `common_dir`. For a split index, those
/// are not all. The ids are left in binary.
void each_entry(sys::Fd index, const std::string& common_dir,
                const std::function<void(const IndexEntry&)>& visit);

/// What an index file stages, as a string to compare. It leaves out the timestamps, which even
/// `git status` rewrites. "" if the file stages nothing or is not an index.
std::string staged_in(sys::Fd index, const std::string& common_dir);

/// The id that git gives an object. `length` is the number of digits in the repository's ids, and
/// selects SHA-1 or SHA-256.
std::string object_id(std::string_view type, std::string_view content, size_t length);

/// The tips: the object ids that HEAD and the refs name now, sorted, one per line.
std::string read_tips(const host::Repository& repository);

}  // namespace jail::git
