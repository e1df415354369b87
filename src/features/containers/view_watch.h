// Ends the engine as soon as it could see more than the command. The engine has a copy of the
// command's mounts, and a privileged container can keep a later mask out of any copy that it holds.
// So no mask is added there: the next engine starts from a new copy. A thread of the supervisor's
// runs this, since it cannot wait for a busy event loop. A command can choose the paths.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <thread>

#include "features/containers/protocol.h"
#include "plan/launch_spec.h"
#include "sys/mount_table.h"

namespace jail::containers {

/// False for what the engine has of its own in place of the command's, such as /run.
bool is_in_engine_view(const std::string& path, const sys::Strings& carried);

void signal_engine(const EngineBuilt& engine, int number);

class ViewWatch {
 public:
  /// `mask_folders` are descriptors on the filesystems that hold the jail's masks. `on_killed` is
  /// called at most once, on any thread, with the path that was the reason. If that is so from the
  /// start, the engine is dead when this returns.
  ViewWatch(const EngineBuilt& engine, std::vector<plan::Mount> mounts, sys::Strings carried,
            std::initializer_list<int> mask_folders, std::function<void(std::string)> on_killed);
  ~ViewWatch();
  ViewWatch(const ViewWatch&) = delete;
  ViewWatch& operator=(const ViewWatch&) = delete;

 private:
  void follow();
  /// False once it has killed the engine.
  bool check(bool have_mounts_changed);
  // Each of these returns a path, or "" if all is well.
  std::string compare_mounts();
  std::string changed_file();
  std::string open_socket() const;

  const EngineBuilt& engine_;
  std::vector<plan::Mount> mounts_;
  sys::Strings carried_;
  sys::Strings mask_devices_;
  std::function<void(std::string)> on_killed_;
  std::vector<sys::MountEntry> first_table_;
  /// The host's files over which the guard has since mounted the command's own version, with the
  /// time of their last change.
  std::map<std::string, int64_t> shadowed_;
  std::string changed_;  ///< What changed_file() gave at the last timeout.
  sys::Pipe stop_ = sys::make_pipe();
  std::thread thread_;
};

}  // namespace jail::containers
