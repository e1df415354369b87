// Steps through the entries of a work tree's index in order, also if that is split. It runs in the
// supervisor and in subcommands outside the jail. The files are untrusted: a command can write
// them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "git/index_reader.h"

namespace jail::git {

constexpr off_t kMaxIndexSize = off_t{512} << 20;

/// Empty unless `path` is a regular file that starts as an index does, and is not too large.
sys::Fd open_index(const std::string& path);

/// Only a split index is held in memory. The ids are binary.
class IndexCursor {
 public:
  /// `file` is a version of the repository's index. An empty descriptor stands for an empty index.
  IndexCursor(sys::Fd file, const host::Repository& repository);

  /// Null at the end.
  const IndexEntry* entry() const { return entry_; }
  void advance();

 private:
  size_t id_bytes_;
  IndexReader reader_;
  std::optional<std::vector<IndexEntry>> joined_;
  size_t next_ = 0;
  const IndexEntry* entry_ = nullptr;
};

}  // namespace jail::git
