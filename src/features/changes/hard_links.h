// Keeps the command's writes from reaching a file's hard links outside the writable folders, such
// as the store from which the user's pnpm or uv has linked it. The supervisor runs it while the
// command is blocked. The paths and the files are not trusted.
#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "features/changes/roots.h"
#include "sandbox/monitor/write.h"

namespace jail::changes {

class HardLinks {
 public:
  using Write = sandbox::monitor::Write;

  /// The path of the regular file that `write` would change or give another name, if that file may
  /// have a name outside `roots`. Otherwise "". Call it for each link, which it counts.
  std::string shared_file(const Write& write, const Roots& roots);

 private:
  /// The device, the number, and the time of birth, as a number is used again.
  using Inode = std::tuple<uint64_t, uint64_t, int64_t, uint32_t>;
  struct File {
    Inode inode;
    uint32_t links = 0;
  };

  static std::optional<File> file_at(const std::string& path);
  void count_names(const sys::Strings& folders);

  /// The files whose names were all in the writable folders, and how many those were.
  std::map<Inode, uint32_t> names_;
  size_t counted_roots_ = 0;
};

/// Puts a copy in place of the file at `path`, with its owner and time, and its mode or `mode`.
void replace_with_copy(const std::string& path, std::optional<uint32_t> mode);

}  // namespace jail::changes
