// Folders of the project that are also written by processes which the write monitor does not see,
// such as containers. A later feature puts them into its findings, and they are trusted. Each gets
// a draft layer, which is applied through the guards when the run ends.
#pragma once

#include "sys/text.h"

namespace jail::changes {

struct SharedFolders {
  sys::Strings paths;  ///< Free of links. None lies in another, and they may be missing.
};

}  // namespace jail::changes
