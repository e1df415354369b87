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
  std::string path;  ///< From the top of the work tree.
  std::string id;    ///< Of its blob or commit, in hexadecimal.
  uint32_t mode = 0;
  uint32_t flags = 0;
  bool is_submodule = false;
  bool skips_work_tree = false;
};

/// The index entries at or beneath any of `paths`, by absolute path, each from the repository that
/// it lies in. Starting git would take longer than starting the jail. A damaged index gives what
/// could be read.
std::map<std::string, IndexEntry> tracked_at(const std::string& project, const sys::Strings& paths);

/// The folders of the work tree `top` that hold a tracked file and have one of these names.
std::set<std::string> tracked_folders(const std::string& top, const sys::Strings& names);

/// The paths of all submodules in the index.
sys::Strings submodules_of(const host::Repository& repository);

/// Reads an index file of the repository at `common_dir`. The ids are left in binary.
void each_entry(sys::Fd index, const std::string& common_dir,
                const std::function<void(const IndexEntry&)>& visit);

/// What an index file stages, without the times that even `git status` rewrites. "" if it stages
/// nothing or is no index.
std::string staged_in(sys::Fd index, const std::string& common_dir);

/// The name that git gives an object, in the hash that makes names of `length` digits.
std::string object_id(std::string_view type, std::string_view content, size_t length);

/// The objects that HEAD and the refs name now, sorted, one a line.
std::string read_tips(const host::Repository& repository);

}  // namespace jail::git
