// The value of the key command.install, in Policy::sections. The supervisor prints it and never
// runs it. An untrusted project cannot set it, since the user may well type what it says.
#pragma once

#include <string>

namespace jail::policy {

struct InstallHint {
  std::string text;
};

}  // namespace jail::policy
