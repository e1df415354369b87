// Opens a PTY, chiefly in init and in the leaders that it forks. It reads no input.
#pragma once

#include "sys/fd.h"

namespace jail::sandbox {

struct Pty {
  sys::Fd master;
  sys::Fd terminal;  ///< The slave side.
};

Pty open_pty();

/// Under `--isolation landlock`, TIOCGPTPEER on this descriptor asks the supervisor for both sides
/// of a new PTY. It is for init's own children, whose descriptors the supervisor cannot inspect.
constexpr int kBothSides = -2;
/// The result of that ioctl packs the two descriptor numbers into this many bits each.
constexpr int kSideBits = 15;

}  // namespace jail::sandbox
