// The system calls that change files: which of them reach the write monitor, and how it reads
// their arguments. Init builds the filter. The monitor decodes, and trusts no argument.
#pragma once

#include <fcntl.h>

#include <optional>
#include <string>

#include "sandbox/monitor/caller.h"
#include "sandbox/monitor/write.h"
#include "sandbox/seccomp_rules.h"

namespace jail::sandbox::monitor {

/// A path as the *at() calls take it.
struct PathAt {
  int folder = AT_FDCWD;
  std::string path;
  bool follows = false;          ///< A symlink in the last component is followed.
  bool is_empty = false;         ///< There is no path: `folder` is the file itself.
  bool needs_open_file = false;  ///< `folder` must not have been opened with O_PATH.
};

/// One copy of a call's arguments, which the caller can no longer change.
struct Call {
  Write::Kind kind = Write::Kind::open;
  PathAt target;
  PathAt source;  ///< For a symlink, its `path` is the link's text.
  uint32_t flags = 0;
  uint32_t mode = 0;
  uint64_t resolve = 0;  ///< The RESOLVE_ flags of openat2(2).
  int64_t length = 0;    ///< For truncate(2).
  /// For bind(2), which is a mknod.
  std::optional<int> socket;
  /// For setxattr(2), which is a chmod; `flags` are its own.
  std::optional<std::pair<std::string, std::string>> attribute;
};

/// Adds the rules that refuse what the monitor could not do safely for the command.
void add_refusals(SeccompRules& rules);
/// Adds the rules that send the command's writes to the listener. With `binds`, that includes the
/// making of Unix sockets.
void add_write_rules(SeccompRules& rules, bool binds);

/// True if the monitor makes calls of this number.
bool is_write_call(int number);
/// True if Landlock stops this call from changing any file, whatever its pointers lead to, so that
/// the kernel may run it as the caller's own.
bool is_safe_to_continue(const Notification& notification);
/// Empty for a call that writes no file, such as bind(2) to a TCP port. Throws sys::Error with the
/// call's errno if an argument is wrong.
std::optional<Call> decode(const Caller& caller);

}  // namespace jail::sandbox::monitor
