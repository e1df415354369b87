// A worker is a process that carries out one long, blocking operation for the server, which goes on
// serving meanwhile. It runs outside any jail, and trusts the server, which has checked what an
// order takes from the client. The files that it reads were written by a jailed command.
#pragma once

#include <variant>

#include "features/tool_server/protocol.h"
#include "plan/request.h"
#include "sys/fd.h"
#include "sys/task.h"

namespace jail::tool_server {

constexpr const char* kWorkerSubcommand = "__mcp-worker";

/// Returns the session's `id`.
struct StartOrder {
  plan::Request request;
  sys::Fd lifeline;  ///< See supervisor::DetachOptions.
};
/// Returns the session's `id`. `source` is a session's id or a snapshot's name, here and below.
struct ForkOrder {
  std::string project;
  std::string source;
  plan::Request additions;
  sys::Fd lifeline;
};
/// Returns the number of `files_left_out`.
struct SnapshotOrder {
  std::string project;
  std::string source;
  std::string name;
};
/// Returns the result of the tool `changes`.
struct ChangesOrder {
  std::string project;
  std::string source;
  sys::Strings paths;
  bool wants_patch = false;
  uint64_t max_output = 0;
};
using WorkOrder = std::variant<StartOrder, ForkOrder, SnapshotOrder, ChangesOrder>;

/// Has a new worker carry out `order`, and keeps `status` up to date. If the task is cancelled, the
/// worker gives up at its next report of progress, and resumes a session that it has paused. It
/// keeps the descriptor `held` open until it exits.
///
/// A failure's cause may name the host's files, so it goes to stderr and is not in the exception.
sys::Task<Json> run_in_worker(sys::Loop& loop, WorkOrder order, std::string& status, int held = -1);

/// The worker's side. Its stdin is the channel to the server.
int serve_as_worker();

}  // namespace jail::tool_server
