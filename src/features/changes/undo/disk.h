// Reads and writes single files, symlinks and folders for undo and drafts, in the supervisor and in
// subcommands outside the jail. A command could have written the paths, so nothing here follows a
// symlink.
#pragma once

#include <sys/types.h>

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "features/changes/undo/item.h"
#include "plan/facts.h"
#include "sys/fd.h"

namespace jail::changes::undo {

Item::Type type_of(mode_t mode);

/// In nanoseconds.
int64_t clock_now();

/// As sys::try_open(), for a path of any length.
sys::Fd open_path(const std::string& path, int flags);
/// Empty unless `path` is a regular file.
sys::Fd open_file(const std::string& path);

/// A file in memory with this text, whose offset is at the start.
sys::Fd file_in_memory(std::string_view text);

/// What is at a path now. No file is read, so its `id` stays empty.
Item look_at(int dir, const std::string& name);
Item look_at(const std::string& path);

/// Copies, by a reflink where the filesystem has them, and returns the copy's SHA-256.
std::string copy_content(int from, int to);
std::string hash_content(int file);

/// Temporarily adds permission bits for the owner to files and folders that lack them, as after a
/// command's `chmod 000`. The destructor restores the modes.
class Loans {
 public:
  Loans() = default;
  Loans(const Loans&) = delete;
  Loans& operator=(const Loans&) = delete;
  ~Loans();

  /// Adds `rights` to `path`, and search permission to each folder above it. Safe on any thread.
  void take(const std::string& path, mode_t rights);
  /// Notes that `path` has been replaced by `made`, so that the old mode is not restored. A new
  /// folder gets its mode from the destructor, once its entries have been made.
  void leave(const std::string& path, const Item& made);
  /// As look_at(), but with the mode that `path` had before take().
  Item look_at(const std::string& path);
  sys::Fd open_file(const std::string& path);

 private:
  std::recursive_mutex mutex_;
  std::map<std::string, mode_t> modes_;
};

/// Gives the file at `path` the content and mode of `item` in place, so that its other names get
/// them too. Returns the item as it is now; empty, with nothing changed, unless the file is the
/// inode that `item` was read from and has other names.
std::optional<Item> restore_linked_file(const std::string& path, const Item& item, int content);

/// The name under which an item is made before it is renamed into place.
constexpr const char* kPendingName = ".jail-pending";

/// Makes `name` in `dir` hold `item`, in one step unless a folder stands there. A file's bytes come
/// from `content`; its mtime is kept unless that is 0. A folder is left with mode 0700. Returns the
/// item as it is now.
Item make_item(int dir, const std::string& name, const Item& item, int content, host::Ids owner);

}  // namespace jail::changes::undo
