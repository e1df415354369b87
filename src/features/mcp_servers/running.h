// Starts an MCP server in a jail of its own each time the agent starts its stand-in, and relays its
// standard streams. It runs in the session's supervisor. Neither the requests nor the servers'
// output are trusted.
#pragma once

#include <list>

#include "features/mcp_servers/stand_in.h"
#include "ipc/task_channel.h"
#include "net/listener.h"
#include "supervisor/run_context.h"

namespace jail::mcp_servers {

class RunningServers : public supervisor::RunningFeature {
 public:
  explicit RunningServers(const supervisor::RunContext& context);
  ~RunningServers() override;

  /// For `jail allow --server`. Throws if no such server has a jail of its own.
  void allow(const std::string& server, const std::string& hosts);

  void set_paused(bool paused) override;
  /// Stops the servers, waits until they are gone, and reports their refusals and failures.
  void finish(supervisor::Outcome& outcome) override;

 private:
  using Client = ipc::TaskChannel<stand_in::Reply, stand_in::Request>;
  struct State;
  class Instance;

  State& named(const std::string& name);
  sys::Task<> serve(sys::Fd connection);
  /// Gives the server's exit code.
  sys::Task<int> run(State& state, Client& client);

  const supervisor::RunContext& context_;
  std::list<State> servers_;
  sys::TaskGroup clients_;
  net::Listener listener_;
};

}  // namespace jail::mcp_servers
