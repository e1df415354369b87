#pragma once

#include <string>

#include "policy/origin.h"
#include "sys/resolve.h"

namespace jail::host {

enum class Access { read, write, socket, device };

/// Something of the host's that the command gets.
struct Grant {
  sys::Resolved path;
  Access access = Access::read;
  policy::Origin origin;
  std::string shown_at;  ///< Its place inside, if not its own path.
};

}  // namespace jail::host
