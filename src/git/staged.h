// Compares what two versions of git's index stage, without starting git. It runs in the supervisor
// and in subcommands outside the jail. The files are untrusted: a command can write them.
#pragma once

#include <string>
#include <vector>

#include "git/index_cursor.h"
#include "host/project.h"
#include "sys/fd.h"

namespace jail::git {

/// What an index holds for one path: for each stage a line "MODE ID STAGE MARKS", such as
/// "100644 e69de29... 0 \n". "" if it does not have the path.
using Staged = std::string;

/// The letters of MARKS.
constexpr char kAssumeUnchanged = 'a';
constexpr char kIntentToAdd = 'n';
constexpr char kSkipWorkTreeMark = 's';

struct StagedChange {
  std::string path;  ///< In a sparse index it can be a folder, which ends with a slash.
  Staged before;
  Staged after;
};

/// The paths at which two index files of the work tree differ, in order. An empty descriptor
/// stands for an empty index. Times and inode numbers do not count.
std::vector<StagedChange> compare_indexes(sys::Fd before, sys::Fd after,
                                          const host::Repository& repository);

}  // namespace jail::git
