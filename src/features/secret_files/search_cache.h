// The stored listings of one searched tree, which make the next search quick. They hold names and
// verdicts, and no content. The process that makes the plan uses them. A command can write the
// tree, so a listing is trusted only for as long as the folder has the same ctime, which no command
// can set. docs/formats.md describes the file.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sys/fd.h"

namespace jail::secret_files {

/// FNV-1a, which is the same in every build. It is no defence against chosen collisions.
uint64_t stable_hash(std::string_view bytes, uint64_t seed = 0xcbf29ce484222325);

/// Removes the files in the open `folder` that have this `ending` and have not been used for
/// months.
void remove_unused(int folder, std::string_view ending);

/// Several threads may call find(), keep() and add() at once.
class ListingCache {
 public:
  struct Slot {
    uint64_t key = 0;    ///< A hash of the folder's path.
    uint64_t stamp = 0;  ///< From version_stamp(). 0 matches nothing.
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  /// The file is `name` in the open `folder`. Without a folder nothing is stored. A file that was
  /// made with another `fingerprint` of the rules counts as empty.
  ListingCache(int folder, std::string name, uint64_t fingerprint);
  ~ListingCache();
  ListingCache(const ListingCache&) = delete;
  ListingCache& operator=(const ListingCache&) = delete;

  /// Null if the folder has no stored listing.
  const Slot* find(uint64_t key) const;
  std::string_view listing(const Slot& slot) const { return old_.substr(slot.offset, slot.size); }
  /// Carries a listing that is still valid over into the next file.
  void keep(const Slot& slot) { is_kept_[static_cast<size_t>(&slot - old_slots_.data())] = 1; }
  /// `work` is the number of folders and files that had to be read for it.
  void add(uint64_t key, uint64_t stamp, std::string_view listing, size_t work);

  /// Gives back the memory that the listings read so far take up.
  void release_memory() const;
  /// Replaces the file with what was kept and added, if that would save the next search enough
  /// work. A failure costs only time, and is ignored.
  void save();

 private:
  void map_file();
  void append(std::string_view bytes);
  void flush(std::string_view bytes);

  int folder_;
  std::string name_;
  uint64_t fingerprint_;
  std::string_view old_;  ///< The mapped file.
  std::span<const Slot> old_slots_;
  std::vector<char> is_kept_;

  std::mutex mutex_;
  std::vector<Slot> slots_;
  size_t work_ = 0;
  uint64_t size_ = 0;
  std::string unwritten_;
  std::string temporary_name_;
  sys::Fd temporary_;
  bool has_failed_;
};

}  // namespace jail::secret_files
