// A draft's bases: for each path, the host's version from which a run's change started. They tell
// the draft's edits from the user's without comparing any times. The supervisor appends them to a
// file during a run, and whoever reads the layers looks them up. A command chose the paths.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "features/changes/draft/layout.h"
#include "features/changes/undo/item.h"
#include "sys/fd.h"

namespace jail::changes::draft {

/// The largest host file whose old content is saved, for patches, for merges and for comparing
/// git's files. A larger one is known only by its inode, size and timestamps.
constexpr uint64_t kMaxKeptSize = uint64_t{64} << 20;

struct Base {
  std::string key;  ///< See Layout::key_of().
  undo::Item item;
  std::string blob;  ///< The id under which the project's repository has the content, or "".

  void fields(auto& codec) { codec(key, item, blob); }
};

class BaseWriter {
 public:
  /// Empties the file. The earlier bases must have gone into the draft's saved state.
  explicit BaseWriter(const Layout& layout);

  /// A later base of a path replaces an earlier one.
  void append(std::vector<Base> bases) const;

 private:
  sys::Fd file_;
};

class BaseReader {
 public:
  explicit BaseReader(const Layout& layout);

  /// False for a draft whose last run was made by a version of jail that noted no bases.
  bool exists() const { return static_cast<bool>(file_); }
  /// Null if the run has seen nothing of the host's at that place.
  const Base* find(const std::string& key);
  /// By their keys.
  const std::unordered_map<std::string, Base>& all();

 private:
  void read_more();

  sys::Fd file_;
  off_t offset_ = 0;
  std::unordered_map<std::string, Base> items_;
};

}  // namespace jail::changes::draft
