// --on ssh://, through the user's own ssh and its configuration. It runs on your machine. The
// address is the user's, and is checked so that it cannot be taken for an option.
#pragma once

#include "features/remote/transport.h"

namespace jail::remote {

extern const Transport kSsh;

}  // namespace jail::remote
