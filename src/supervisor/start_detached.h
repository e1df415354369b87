// Starts a session that outlives its caller. The supervisor is a new process, made by exec, so the
// caller may have threads, may have made plans and may hold secrets. Both ends are the user's own
// and trust each other.
#pragma once

#include <sys/types.h>
#include <string>

#include "plan/request.h"
#include "sandbox/inheritance.h"
#include "supervisor/child_process.h"
#include "sys/fd.h"
#include "sys/task.h"
#include "terminal/screen.h"

namespace jail::supervisor {

constexpr const char* kSupervisorSubcommand = "__supervisor";

struct DetachOptions {
  terminal::Size size;  ///< Of the command's terminal.
  /// The caller is attached from the first byte on, through DetachedStart::viewer.
  bool attach = false;
  /// Until the command runs, the supervisor shares the caller's standard streams and process group,
  /// so it can ask questions on the terminal. Otherwise it asks nothing.
  bool share_streams = false;
  /// One end of a socket pair, or -1. The session is stopped once the other end is closed, even by
  /// the death of its owner. The owner in turn sees the socket close when the session ends.
  int lifeline = -1;
  /// Only a caller that is not itself jail has to name this. It must be of the same build.
  std::string program = sys::Executable::self().path();
};

struct DetachedStart {
  std::string id;  ///< Empty if the supervisor ended before the command ran.
  int status = 0;  ///< In that case, how it ended, as wait(2) gives it.
  /// Otherwise the supervisor, a child of the caller's. A caller that outlives it has to reap it.
  pid_t supervisor = 0;
  sys::Fd viewer;
  std::string messages;  ///< What the supervisor printed meanwhile, unless the streams are shared.
};

/// Returns once the command runs, or cannot. Throws what run() throws for this request.
DetachedStart start_detached(plan::Request request, const DetachOptions& options = {});

/// Completes when the other end of a DetachOptions::lifeline has been closed.
sys::Task<> await_lifeline_closed(sys::Loop& loop, int end);

/// The other end of start_detached(), which `jail __supervisor` runs. Its stdin is their channel.
int supervise_detached(const sandbox::Inheritance& own);

}  // namespace jail::supervisor
