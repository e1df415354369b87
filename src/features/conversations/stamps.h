// Records how much of each conversation and note a private home and the user's machine have in
// common. The supervisor and `jail apply` use it. It lies beside the private home, where no command
// can write, so it is trusted; a command may have chosen the paths in it.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "features/conversations/folders.h"

namespace jail::conversations {

/// A place in a file that only grows.
struct Position {
  uint64_t offset = 0;
  std::string digest;  ///< Of the bytes just before it, which tells if the file was written anew.

  static Position in(int file, uint64_t offset);
  bool holds_in(int file) const { return in(file, offset).digest == digest; }
};

struct Stamp {
  std::string version;  ///< Of the user's file when it was last looked at, from version_of().
  Position host;        ///< For a conversation: what follows has not come in.
  Position inside;      ///< In the copy: what follows has not been applied.
  std::string base;     ///< For a note: the text inside that has nothing to apply.
};

std::string version_of(const struct stat& info);

/// The stamps of one kind, by the files' paths from the private home. Other runs are locked out
/// while it exists.
class Stamps {
 public:
  enum class Kind { logs, memory };

  /// With an empty `home_store` there are none, and none is stored.
  Stamps(const std::string& home_store, Kind kind);

  const std::map<std::string, Stamp>& all() const { return stamps_; }
  std::optional<Stamp> find(const std::string& path) const;
  void put(const std::string& path, Stamp stamp);
  void erase(const std::string& path);
  /// Does nothing if there is no change.
  void save();

 private:
  std::string name_;
  sys::Fd folder_;
  sys::Fd lock_;
  std::map<std::string, Stamp> stamps_;
  bool has_changed_ = false;
};

/// The lines of `text` that neither `base` nor `other` has. If `text` has only grown since `base`
/// and `other` has not got the same, that is exactly what was added.
std::string added_lines(const std::string& text, const std::string& base, const std::string& other);

constexpr size_t kMaxNoteSize = size_t{1} << 20;
/// Throws if it is not a regular file, or is larger than kMaxNoteSize.
std::string read_note(int folder, const std::string& name);

}  // namespace jail::conversations
