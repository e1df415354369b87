// The file contents that one run has set aside, each named by its Version::content. Nothing is
// hashed here, since the command waits; they enter the store when the record is finished. It runs
// in the supervisor. The contents and the paths that they come from are untrusted.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "features/changes/undo/history.h"

namespace jail::changes::undo {

class KeptFiles {
 public:
  /// `budget` bounds the bytes that keep_old() copies.
  KeptFiles(RunFolder folder, uint64_t budget) : folder_(std::move(folder)), budget_(budget) {}

  /// Returns a new number for Version::content. `is_needed` says that undo would restore this
  /// content.
  uint64_t new_content(bool is_needed);
  bool has(uint64_t content) const { return kept_.contains(content); }
  /// True if undo would restore this content, and the only file that has it is the host's.
  bool is_at_risk(uint64_t content) const { return needed_.contains(content) && !has(content); }

  /// Keeps the file at `path` by a hard link, which is right only if that name is about to go.
  /// False if the file has another name or a writer, is small and has a reader, or lies on
  /// another filesystem.
  bool link_old(const std::string& path, const Version& version);
  /// Keeps it by a copy. Throws if it cannot be read, or the disk or the budget is full.
  void copy_old(const std::string& path, const Version& version);
  /// Keeps what the command has left in the open `file`, if that is small and there is room.
  void copy_new(const std::string& path, int file, const Version& version);

  /// True if the file at `path` has the bytes that were kept of `version`.
  bool matches(const std::string& path, const Version& version) const;
  /// Deletes the copy. is_at_risk() is then true again if undo needs the content.
  void remove(uint64_t content);
  /// Deletes the copy unless undo needs it.
  void release(uint64_t content);
  /// Deletes the copy, and notes that undo no longer needs the content.
  void abandon(uint64_t content);

  static std::string name_of(uint64_t content) { return std::to_string(content); }
  /// A larger file is not merged, so there is no use in keeping what the command left in it.
  static constexpr uint64_t kMaxNewSize = uint64_t{16} << 20;

 private:
  /// The bytes that count against the budget, and against the limit for new content.
  struct Cost {
    uint64_t old_bytes = 0;
    uint64_t new_bytes = 0;
  };

  /// Returns the bytes that it took, which are none for a reflink. Throws if `room` is too little.
  uint64_t copy(int file, const Version& version, uint64_t room) const;
  /// Frees the space of all that copy_new() has kept, and keeps no more of that.
  void give_up_new();

  RunFolder folder_;
  uint64_t budget_;
  uint64_t last_content_ = 0;
  bool is_short_of_space_ = false;
  Cost total_;
  std::unordered_map<uint64_t, Cost> kept_;
  std::unordered_set<uint64_t> needed_;
};

}  // namespace jail::changes::undo
