// The profile keys that say what is copied into the private home. The supervisor runs this while it
// loads profiles, which may come from an untrusted project.
#pragma once

#include "policy/key_table.h"

namespace jail::home {

/// One entry of home.pin.
struct Pin {
  std::string path;
  sys::Strings keys;
  sys::Strings appended;
  sys::Strings only;
};

struct Pins {
  policy::List<Pin> list;
};

std::span<const policy::Key> keys();

}  // namespace jail::home
