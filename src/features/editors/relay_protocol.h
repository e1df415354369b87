// The closed table of messages between the supervisor and the relay process. The relay parses the
// command's bytes, so the supervisor trusts its messages no more than it trusts the command.
#pragma once

#include <string>
#include <variant>

#include "ipc/channel.h"
#include "sys/text.h"

namespace jail::editors {

constexpr const char* kRelaySubcommand = "__editor";
constexpr size_t kMaxRelayReportSize = 32 << 10;

/// The first message, for ACP. The pipes and the editor's streams carry lines.
struct RelayAcp {
  sys::Fd from_editor;
  sys::Fd to_editor;
  sys::Fd from_agent;
  sys::Fd to_agent;
};
/// The first message, for one WebSocket to an IDE. The supervisor has sent the IDE the request with
/// its token, so the relay never has that.
struct RelayIde {
  sys::Fd editor;
  sys::Fd agent;
};
struct PathAnswer {
  std::string path;  ///< Empty for a refusal.
};

/// The relay is confined, or else this says why not.
struct RelayStarted {
  std::string error;
};
struct PathQuestion {
  enum class Use {
    read,    ///< May the command learn what is in this file? The answer is its real path.
    attach,  ///< The same, but not for a folder, whose text would be that of any file in it.
    diff,    ///< May the IDE show a change to it? The answer is the path of a copy.
  };
  Use use;
  std::string path;
};

/// Is there a secret in this command line or URL of an MCP server?
struct SecretQuestion {
  sys::Strings words;
};
struct SecretAnswer {
  bool has_secret;
};

using RelayOrder = std::variant<RelayAcp, RelayIde, PathAnswer, SecretAnswer>;
using RelayReport = std::variant<RelayStarted, PathQuestion, SecretQuestion>;
/// The supervisor's end.
using RelayChannel = ipc::Channel<RelayOrder, RelayReport>;

}  // namespace jail::editors
