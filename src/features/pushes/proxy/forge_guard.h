// This feature's extension in the proxy process. It sees each of the command's requests to a forge
// that has rules for pushes, and lets through reads, checked pushes, and the writes that are known
// to leave refs alone.
#pragma once

#include "proxy/extension.h"

namespace jail::pushes {

extern const proxy::ExtensionHook kForgeGuard;

}  // namespace jail::pushes
