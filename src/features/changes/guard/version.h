// One version of a guarded file, read into memory so that what is judged is also what is written.
// The supervisor and subcommands outside the jail use it. The file is untrusted, so no symlink is
// followed.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "sys/fd.h"

namespace jail::changes::guard {

/// Folders, placeholders, and what has no content once the jail is gone count as missing.
enum class FileType { missing, file, link };

struct Version {
  FileType type = FileType::missing;
  mode_t mode = 0;
  std::string text;  ///< A file's content, or a link's target.
  /// Set in place of `text` beyond sys::kMaxTextFileSize. Such a file is never judged harmless.
  std::shared_ptr<sys::Fd> large;

  /// `file` is a regular file that is open for reading, or a symlink that is open with O_PATH.
  static Version of(int file);
  /// Throws for a file that cannot be read.
  static Version at(const std::string& path);

  bool exists() const { return type != FileType::missing; }
  bool is_file() const { return type == FileType::file; }
  bool is_text() const { return is_file() && !large; }
  bool is_executable() const { return is_file() && (mode & 0100) != 0; }
  bool same_as(const Version& other) const {
    return !large && !other.large && type == other.type && text == other.text &&
           is_executable() == other.is_executable();
  }
  Version with_text(std::string changed) const {
    return {FileType::file, mode, std::move(changed)};
  }
};

}  // namespace jail::changes::guard
