// Copies a system call's arguments out of the caller, and refuses wrong ones as the kernel would.
// The write monitor runs it, and trusts no argument.
#pragma once

#include <string_view>

#include "sandbox/monitor/calls.h"

namespace jail::sandbox::monitor {

constexpr uint32_t kWriteFlags = O_ACCMODE | O_CREAT | O_TRUNC;

/// `layout` has a letter for each argument:
///   d p  the folder and path of the target     D P  those of the source
///   f    a descriptor of the target itself     m    the mode
///   o    the flags of open(2)                  h    struct open_how and its size
///   a    AT_ flags                             r    the flags of renameat2(2)
///   l    a length                              b    a socket, its address and the address's size
///   x    an attribute's name, value, size and flags
///   X    an attribute's name, struct xattr_args and its size
struct Signature {
  const char* name;
  Write::Kind kind;
  std::string_view layout;
  bool follows = false;
  uint32_t flags = 0;
};

/// As decode(), for a call with this signature.
std::optional<Call> read_arguments(const Caller& caller, const Signature& signature);

}  // namespace jail::sandbox::monitor
