// Resolves a path as the kernel would for another process. The write monitor does that once for
// each call, and then works on the folder's descriptor, so a later change to the path redirects
// nothing. Paths and the files that they lead through are the command's, and are not trusted.
#pragma once

#include <sys/stat.h>

#include <string>

#include "sys/fd.h"

namespace jail::sandbox::monitor {

/// Throws sys::Error with the errno that ends the command's call.
[[noreturn]] void fail(int error);
/// Takes the descriptor that a system call returned, or fails with its errno.
sys::Fd owned(long result);

/// The process for which a path is resolved. It has the same root and /proc as this one.
class Origin {
 public:
  virtual ~Origin() = default;
  /// The file of one of its descriptors, or for AT_FDCWD its working directory.
  virtual sys::Fd open(int descriptor) const = 0;
  virtual pid_t thread() const = 0;
  virtual pid_t process() const = 0;
};

/// A name in a folder, which need not exist; or a file that no name leads to.
struct Place {
  sys::Fd folder;
  std::string name;  ///< It may be "." or "..".
  /// Set in place of the above for a pipe, a deleted file, or a file from outside the jail.
  sys::Fd nameless;
  struct statx info {};  ///< Its stx_mode is 0 if nothing is there.
  bool ends_in_slash = false;
  bool passed_proc = false;  ///< The path went through a link in /proc.
  /// The path of `nameless`, if it has one that leads through a folder without search permission.
  std::string unsearchable_path;

  bool exists() const { return info.stx_mode != 0; }
  bool is(mode_t type) const { return (info.stx_mode & S_IFMT) == type; }
  bool is_dot() const { return name == "." || name == ".."; }
  /// The absolute path, of any length, without symlinks; "" if there is none.
  std::string full_path() const;
  /// Opens the file itself with O_PATH.
  sys::Fd open() const;
};

/// True if both are one inode, seen through one mount.
bool is_same_file(const struct statx& a, const struct statx& b);
/// The entry `name` of `folder`.
Place place_in(sys::Fd folder, std::string name);
/// Finds the name by which `file` was opened.
Place place_of(sys::Fd file);

struct Lookup {
  bool follows = false;  ///< A symlink in the last component is followed.
  bool creates = false;  ///< As with O_CREAT, a slash after the last name gives EISDIR.
  uint64_t flags = 0;    ///< The RESOLVE_ flags of openat2(2).
};

/// `folder` is one of the origin's descriptors.
Place resolve(const Origin& origin, int folder, const std::string& path, const Lookup& lookup);

}  // namespace jail::sandbox::monitor
