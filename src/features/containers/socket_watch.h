// Ends the engine when a process outside the jail binds a Unix socket in the project or in a grant.
// It goes by the folders' events, so it also notices what the kernel does not list with a path: a
// socket that is bound by a relative one, or in another network namespace. A thread of the
// supervisor's runs this. A command can cause any number of events, with any names.
#pragma once

#include <thread>

#include "features/containers/protocol.h"
#include "features/secret_files/live_folders.h"

namespace jail::containers {

class SocketWatch : private secret_files::WatchedFolders::Visitor {
 public:
  /// `diag` is a NETLINK_SOCK_DIAG socket of the jail's network. `on_killed` is as for ViewWatch.
  SocketWatch(const EngineBuilt& engine, EngineFiles files, sys::Fd diag,
              std::function<void(std::string)> on_killed);
  ~SocketWatch() override;
  SocketWatch(const SocketWatch&) = delete;
  SocketWatch& operator=(const SocketWatch&) = delete;

 private:
  using Clock = secret_files::WatchedFolders::Clock;

  void filter(const std::string& path, std::vector<sys::Entry>& entries) override;
  void visit(const std::string& path) override;
  /// Returns the path of a socket of the host's, or "" when it is told to stop.
  std::string follow();
  std::string judge_new_files();

  const EngineBuilt& engine_;
  EngineFiles files_;
  sys::Fd diag_;
  secret_files::WatchedFolders folders_{*this};
  std::map<std::string, Clock::time_point> new_files_;  ///< With the time at which each was seen.
  sys::Pipe stop_ = sys::make_pipe();
  std::thread thread_;
};

}  // namespace jail::containers
