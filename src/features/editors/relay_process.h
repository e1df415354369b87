// The relay process, which stands between the command and an editor. It parses the command's
// hostile bytes, and so is confined as the proxy is: it can only compute, and use the descriptors
// that the supervisor has given it.
#pragma once

namespace jail::editors {

/// Its main function. Standard input is the channel to the supervisor.
int serve_relay();

}  // namespace jail::editors
