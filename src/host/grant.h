// One path of the host's that the command may use, as plain data in the plan. Whoever makes a
// Grant, in the process that makes the plan, has resolved the path and checked its symlinks, so
// later steps trust it.
#pragma once

#include <string>

#include "policy/origin.h"
#include "sys/resolve.h"

namespace jail::host {

enum class Access { read, write, socket, device };

/// A file, folder, socket or device of the host's that the command gets.
struct Grant {
  sys::Resolved path;
  Access access = Access::read;
  policy::Origin origin;
  std::string shown_at;  ///< Its path in the jail, if that differs from its path on the host.

  const std::string& target() const { return shown_at.empty() ? path.real : shown_at; }
};

}  // namespace jail::host
