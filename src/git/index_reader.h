// Parses one of git's index files, as gitformat-index(5) describes them. It runs in the supervisor
// and in subcommands outside the jail. The file is untrusted: a command can write it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "git/index.h"
#include "sys/fd.h"

namespace jail::git {

/// The size of an object id in the repository at `common_dir`.
size_t id_bytes_in(const std::string& common_dir);

/// Reads the file in pieces, so that a search can stop early in a large index.
class IndexReader {
 public:
  IndexReader(sys::Fd file, size_t id_bytes);

  /// Null after the last entry, or at one that is damaged. The `id` is binary. The entry is valid
  /// until the next call.
  const IndexEntry* next();
  /// The content of an extension, or "". It must be called after the last entry, and only once.
  std::string extension(std::string_view signature);

 private:
  /// The next `count` bytes, valid until the next call. Fewer at the end of the file.
  std::string_view take(size_t count);
  std::string_view take_string();
  uint32_t take_number(size_t bytes);
  size_t take_varint();
  void refill();

  sys::Fd file_;
  size_t id_bytes_;
  std::string buffer_;
  size_t at_ = 0;
  uint32_t version_ = 0;
  uint32_t left_ = 0;
  IndexEntry entry_;
};

/// Takes a bitmap in git's EWAH form off the start of `bytes`.
std::vector<bool> take_bitmap(std::string_view& bytes);

/// The big-endian number in `bytes`.
inline uint64_t number_in(std::string_view bytes) {
  uint64_t number = 0;
  for (const unsigned char byte : bytes) number = number << 8 | byte;
  return number;
}

}  // namespace jail::git
