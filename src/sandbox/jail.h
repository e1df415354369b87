// The supervisor's handle on one jail, whichever back end made it. Messages from init are checked
// against their types and trusted no further, since the command runs as the same user as init.
#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <mutex>

#include "net/egress.h"
#include "plan/plan.h"
#include "sandbox/init.h"
#include "sandbox/messages.h"
#include "sandbox/seccomp_notify.h"
#include "sandbox/usage.h"

namespace jail::sandbox {

/// How long a command has between SIGTERM and SIGKILL, unless the user says otherwise.
constexpr std::chrono::seconds kGrace{5};

/// The saved processes of a jail. If a plan's findings hold one, those processes are restored in
/// place of its command.
struct Checkpoint {
  std::shared_ptr<const sys::Fd> image;  ///< A file in memory; null if there is no checkpoint.
  std::string terms;                     ///< Jail::checkpoint_terms() of their jail.
  std::string authority;  ///< The TLS authority that the processes trust, with its key; or "".
};

/// As a finding of a plan: limits will be put on init, which the command must inherit.
struct InheritedLimits {
  bool any = false;
};

/// Destroying it ends every process inside. The methods are in the order in which a run calls them.
class Jail {
 public:
  virtual ~Jail() = default;
  Jail(const Jail&) = delete;
  Jail& operator=(const Jail&) = delete;

  /// Makes on the host what this back end needs for the run.
  virtual void prepare(const plan::Plan& /*plan*/) {}
  /// Tells init to build the jail, and returns without waiting. `spec` has to outlive the Jail.
  virtual void build(const plan::LaunchSpec& spec) = 0;
  /// socket(2), made in the network namespace that the command has.
  virtual sys::Fd socket(int domain, int type, int protocol) = 0;
  /// Waits until the jail is built. Throws if a layer could not be set up.
  void await_ready();
  /// Takes a descriptor that init handed over. Empty if this jail has none of that kind.
  sys::Fd take(Handle handle) { return std::move(handles_.at(static_cast<size_t>(handle))); }
  /// Like take(), but the Jail keeps the descriptor.
  const sys::Fd& handle(Handle which) const { return handles_.at(static_cast<size_t>(which)); }
  /// The handler for the system calls that this back end emulates for the command. `loop` and
  /// `egress` have to outlive the result.
  virtual Decider decider(sys::Loop& /*loop*/, net::Egress& /*egress*/) const { return {}; }
  /// Makes the files and links that init could not, once the private home has been filled.
  virtual void populate(int /*home*/) const {}

  /// Has gVisor's kernel refuse to make more processes and threads than this. Call it before the
  /// command starts. Needs Capabilities::own_kernel.
  virtual void limit_processes(uint64_t /*count*/) {}
  /// Saves the processes, which are paused and stay so. Needs Capabilities::checkpoints.
  virtual sys::Task<sys::Fd> checkpoint(sys::Loop& loop);
  /// A hash of what saved processes keep of their jail's policy, such as its mounts and its limit
  /// on processes. They may be restored only in a jail that has the same hash.
  virtual std::string checkpoint_terms() const { return {}; }

  /// The channel for orders to init and for its reports.
  const ControlChannel& control() const { return control_; }
  /// Init's pid in the supervisor's pid namespace.
  pid_t pid() const { return pid_; }
  /// The root folder that the command sees.
  virtual int root() const = 0;
  /// A view of the jail's processes, and of the in-memory folders that `spec` has.
  virtual Usage usage(const plan::LaunchSpec& spec) const = 0;
  /// Whether the server that listens on this loopback port, as the command sees it, is a process in
  /// the jail. Call this only for a port that has a listener.
  virtual bool owns_listener(uint16_t /*port*/) const { return true; }

  /// The folders that hold masked files, as paths inside.
  virtual sys::Strings masked_folders() const { return {}; }
  /// Mounts again each mask that the kernel has detached. Throws if it cannot.
  virtual void renew_masks() const {}
  /// Mounts a mask over `target`: the file `shown`, or an unreadable one if that is -1.
  /// Both are descriptors of files in the jail. False if the target has been removed. It needs
  /// Capabilities::mounts, and any thread may call it.
  virtual bool add_mask(int /*target*/, int /*shown*/, bool /*is_writable*/) const { return false; }
  /// Held while a mask is renewed. Hold it to look at a path and mask it in one step.
  std::mutex& mask_mutex() const { return mask_mutex_; }
  /// Adds a bind mount to the running jail. The host's paths `hidden` in it are masked before the
  /// command can reach them. Needs Capabilities::mounts.
  virtual void add_mount(const plan::Mount& /*mount*/, const sys::Strings& /*hidden*/) {
    throw sys::Error("this jail has no mounts");
  }

  /// Mounts the host's file or symlink `source` over `path` in the jail, or takes the top mount off
  /// it. Both need Capabilities::mounts, and any thread may call them.
  virtual void mount_file(const std::string& /*source*/, const std::string& /*path*/) const {}
  virtual void unmount_file(const std::string& /*path*/) const {}
  /// Kills whatever is left, and returns when it is gone.
  virtual void end() = 0;

 protected:
  explicit Jail(bool has_namespaces) : has_namespaces_(has_namespaces) {}

  /// Makes the control and socket channels, and returns init's ends of them.
  std::pair<InitChannel, SocketChannel::Peer> open_channels();
  /// Adds the fix for the first kernel feature that is missing, unless `error` has a fix.
  sys::Error with_advice(const sys::Error& error) const;
  /// Throws the error that init reported before it exited.
  [[noreturn]] void throw_failure() const;

  ControlChannel control_;
  SocketChannel sockets_;
  pid_t pid_ = 0;
  bool running_ = false;

 private:
  bool has_namespaces_;
  mutable std::mutex mask_mutex_;
  std::array<sys::Fd, static_cast<size_t>(Handle::count)> handles_;
};

/// Makes the Jail of one run. Construct it first, while the process has one thread and has read no
/// secret: it clones init for the namespace back end at once, before the profiles say which back
/// end is wanted.
class Launcher {
 public:
  explicit Launcher(const Inheritance& inherited);
  /// Call it once.
  std::unique_ptr<Jail> jail_of(const plan::Backend& backend);

 private:
  const Inheritance& inherited_;
  std::unique_ptr<Jail> early_;
};

}  // namespace jail::sandbox
