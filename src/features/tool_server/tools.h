// The tools that the client can call. The server runs them. Their arguments are not trusted, and
// none of them grants, applies, trusts or answers anything.
#pragma once

#include "features/tool_server/arguments.h"
#include "features/tool_server/jails.h"
#include "features/tool_server/terminal_program.h"

namespace jail::tool_server {

/// What the tools share. It lasts as long as the server.
struct ToolState {
  sys::Loop& loop;
  Jails jails;
  std::map<int64_t, std::shared_ptr<TerminalProgram>> terminals;
  int64_t terminals_so_far = 0;
  sys::TaskGroup background;
};

struct ToolCall {
  ToolState& state;
  Json arguments;      ///< As check_arguments() returns them.
  std::string status;  ///< For the next report of progress.

  std::string text(const char* name) const { return arguments.at(name); }
  sys::Strings words(const char* name) const { return arguments.at(name); }
  int64_t number(const char* name) const { return arguments.at(name); }
  bool flag(const char* name) const { return arguments.at(name); }
};

struct Tool {
  const char* name;
  const char* description;
  Parameters parameters;
  /// Returns an object, or throws a sys::Error that the client may read.
  sys::Task<Json> (*function)(ToolCall&);
  bool is_read_only = false;
};

std::span<const Tool> tools();

}  // namespace jail::tool_server
