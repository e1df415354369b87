// The profile keys for asking the user about network hosts, and for commands that run outside the
// jail. The supervisor runs this while it loads profiles, which may come from an untrusted project.
#pragma once

#include "policy/key_table.h"

namespace jail::approvals {

/// The host command that terminal.paste_images adds. No profile can use a name with a dot.
constexpr const char* kImagePaste = "clipboard.image";

/// A command outside the jail that the jailed command may request.
struct HostCommand {
  std::string name;
  sys::Strings command;
  bool ask = true;
};

struct Approvals {
  policy::List<HostCommand> host_commands;
  /// Whether to ask about unlisted domains. Unless it is set, that depends on the terminal.
  policy::Sourced<bool> ask;
  policy::Sourced<uint64_t> ask_timeout{60'000};  ///< In milliseconds; 0 for none.
};

std::span<const policy::Key> keys();

}  // namespace jail::approvals
