// A program that the server has started in a jail. As for `jail enter`, a *leader* process in the
// jail starts it and reports its status. The server runs this. The program's arguments are the
// client's, and are used only inside the jail. The leader's reports are not trusted.
#pragma once

#include "features/sessions/operations/enter.h"
#include "features/tool_server/protocol.h"
#include "ipc/task_channel.h"
#include "sandbox/messages.h"

namespace jail::tool_server {

/// Destroying it kills the program's process group, if the program still runs.
class Program {
 public:
  Program(sys::Loop& loop, sys::Fd leader)
      : socket_(leader.get()), leader_(loop, std::move(leader), ipc::kMaxInlineSize) {}

  /// Prepares the program. A relative `directory` counts from the jail's own, as does "".
  sys::Task<> load(sys::Strings argv, std::string directory, sandbox::order::Exec::Streams streams);
  /// After load(), if a stream is a terminal: the PTY's master.
  sys::Task<sys::Fd> receive_terminal();
  /// Starts the program, and completes when it has ended.
  sys::Task<> run();
  void kill() const;

  bool has_ended() const { return has_ended_; }
  /// Adds `exit_code`, and `signal` or `error` where there is one.
  void describe_end(Json& result) const;

 private:
  int socket_;
  ipc::TaskChannel<sandbox::Order, sandbox::Report> leader_;
  bool has_ended_ = false;
  std::optional<int> status_;
  std::string failure_;
};

}  // namespace jail::tool_server
