#pragma once

#include <array>
#include <optional>
#include <vector>

#include "plan/launch_spec.h"
#include "sandbox/channel.h"
#include "sandbox/init.h"

namespace jail::sandbox {

/// The supervisor's hold on one jail. Destroying it ends every process inside.
class Jail {
 public:
  /// Clones init, which makes its namespaces while the plan is being made. A failure to do so is
  /// kept for build(), as the plan may need none. This process must have one thread.
  explicit Jail(const Inheritance& inherited);
  ~Jail();
  Jail(const Jail&) = delete;
  Jail& operator=(const Jail&) = delete;

  /// Has init build the jail, and does not wait for that. This process must have one thread.
  void build(const plan::LaunchSpec& spec);

  /// socket(2), made in the jail's network namespace.
  sys::Fd socket(int domain, int type, int protocol);

  /// Waits until the jail is built. Throws if a layer could not be set up.
  void await_ready();
  sys::Fd take(Handle handle) { return std::move(handles_.at(static_cast<size_t>(handle))); }

  /// Leaves the handle to be taken. Empty if this jail has no such thing.
  sys::Fd copy(Handle handle) const;

  /// For starting and steering the command, and for hearing of it.
  const Channel& control() const { return control_; }
  /// Init's pid, as the host knows it.
  pid_t pid() const { return pid_; }

  /// Kills whatever is left, and returns when it is gone.
  void end();

 private:
  std::pair<Channel, Channel> open_channels();
  void send_spec(const plan::LaunchSpec& spec);
  void start_reaper(const plan::LaunchSpec& spec);
  sys::Fd receive_socket();
  [[noreturn]] void throw_failure();

  const Inheritance& inherited_;
  std::optional<sys::Error> clone_failure_;
  Channel control_;
  Channel sockets_;
  pid_t pid_ = 0;
  pid_t reaper_ = 0;  ///< Init's parent at the level `landlock`; see keeper.h.

  bool running_ = false;
  std::optional<std::vector<std::pair<SocketKind, sys::Fd>>> stock_;
  std::array<sys::Fd, static_cast<size_t>(Handle::count)> handles_;
};

}  // namespace jail::sandbox
