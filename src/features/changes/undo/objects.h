// The content-addressed store behind undo, drafts and named snapshots, in jail's state folder. The
// supervisor and subcommands outside the jail use it. The contents are untrusted, and are only
// hashed and copied here.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "features/changes/undo/disk.h"
#include "sys/fd.h"

namespace jail::changes::undo {

/// Contents, named by their SHA-256. Any number of threads and processes may add at once.
class Objects {
 public:
  explicit Objects(sys::Fd folder) : folder_(std::move(folder)) {}

  /// Sets the item's id, and its size, which a file that is being written may have outgrown.
  void add(int file, Item& item) const;
  /// Returns the id.
  std::string add(std::string_view bytes) const;

  /// Adds a file of jail's own that nothing will write to again, by a hard link. It is copied if it
  /// has another name already. Returns the id.
  std::string adopt(int file) const;

  bool has(const std::string& id, uint64_t size) const;
  /// Throws if it is missing.
  std::string read(const std::string& id) const;
  /// Empty if it is missing.
  sys::Fd open(const std::string& id) const;
  /// A file's content, from here or else from its source. Empty if neither has it.
  sys::Fd open(const Item& item, Loans& loans) const;

  /// Deletes every object that `keep` says no to.
  void sweep(const std::function<bool(const std::string& id)>& keep) const;

 private:
  std::string place(const std::function<std::string(int)>& fill) const;

  sys::Fd folder_;
};

}  // namespace jail::changes::undo
