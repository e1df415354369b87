// The stand-in: the program that an agent starts in place of an MCP server that has a jail of its
// own. It sends the supervisor the server's name, and gets two pipes and later the exit code. It
// runs in the command's jail, so the supervisor trusts nothing that it sends.
#pragma once

#include <variant>

#include "cli/commands.h"
#include "sys/error.h"
#include "sys/fd.h"

namespace jail::mcp_servers::stand_in {

constexpr const char* kSubcommand = "__mcp-server";
constexpr const char* kSocket = "/run/jail/mcp.sock";
constexpr size_t kMaxRequestSize = 256;

struct Request {
  std::string name;
};
struct Started {
  sys::Fd input;
  sys::Fd output;
};
struct Ended {
  int code;
};
using Reply = std::variant<Started, Ended, sys::Error>;

int run(const cli::Call& call);

}  // namespace jail::mcp_servers::stand_in
