// Starts gVisor's sandbox over the jail's root, and saves or restores it. The bridge runs this. The
// supervisor has checked the program. What runsc prints may quote the command, and is not trusted.
#pragma once

#include "sandbox/gvisor/link.h"

namespace jail::sandbox::gvisor {

constexpr const char* kHowToGetRunsc =
    "put gVisor's runsc of July 2024 or later on PATH. Debian 13 has it as the package runsc, and "
    "gvisor.dev has it for other systems";

class Runsc {
 public:
  /// Moves this process one user namespace deeper, where the kernel lets nobody take a mask off.
  /// Masks that the supervisor mounts later still reach it. It needs init's capabilities.
  explicit Runsc(const plan::LaunchSpec& spec);

  /// Makes the sandbox, and starts the guest relay unless it is for a copy. The relay starts
  /// nothing before its first frame. Returns the host's end of the link.
  Link boot(bool is_for_copy) const;
  /// Makes the masks hold in the sandbox. Call it before any frame is sent, or restore().
  void pin_masks() const;
  /// Starts the processes that were saved in `image`.
  void restore(int image) const;
  /// Saves the sandbox, which runs on. Returns the image, as a file in memory.
  sys::Fd checkpoint() const;
  /// What runsc, the sandbox and the guest relay have printed since the last call, cut short.
  std::string messages() const;

 private:
  /// Throws with runsc's message if it fails.
  void run(const sys::Strings& words, int input = -1, int output = -1) const;

  sys::Pipe messages_ = sys::make_pipe();
};

}  // namespace jail::sandbox::gvisor
