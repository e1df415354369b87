// The supervisor's hold on one jail, whichever back end made it. Messages from init are trusted
// only as far as their types go: the command runs as the same user.
#pragma once

#include <array>
#include <chrono>
#include <memory>

#include "net/egress.h"
#include "plan/plan.h"
#include "sandbox/init.h"
#include "sandbox/messages.h"
#include "sandbox/seccomp_notify.h"
#include "sandbox/usage.h"

namespace jail::sandbox {

/// How long a command has between SIGTERM and SIGKILL, unless the user says otherwise.
constexpr std::chrono::seconds kGrace{5};

/// The files whose mask mounts had gone, because the host renamed another file over them.
struct LostMasks {
  sys::Strings renewed;
  sys::Strings missing;  ///< Nothing was there to mount on.
};

/// Destroying it ends every process inside. The methods are in the order in which a run calls them.
class Jail {
 public:
  virtual ~Jail() = default;
  Jail(const Jail&) = delete;
  Jail& operator=(const Jail&) = delete;

  /// Makes on the host what this back end needs for the run.
  virtual void prepare(const plan::Plan& /*plan*/) {}
  /// Has init build the jail, and does not wait for that. `spec` has to outlive the Jail.
  virtual void build(const plan::LaunchSpec& spec) = 0;
  /// socket(2), made in the network namespace that the command has.
  virtual sys::Fd socket(int domain, int type, int protocol) = 0;
  /// Waits until the jail is built. Throws if a layer could not be set up.
  void await_ready();
  /// Empty if this jail has no such thing.
  sys::Fd take(Handle handle) { return std::move(handles_.at(static_cast<size_t>(handle))); }
  /// Answers the system calls that this back end makes for the command. The loop and the egress
  /// have to outlive the result.
  virtual SeccompListener::Decider decider(sys::Loop& /*loop*/, net::Egress& /*egress*/) const {
    return {};
  }
  /// Makes the files and links that init could not, once the private home has been filled.
  virtual void populate(int /*home*/) const {}

  /// For starting and steering the command, and for hearing of it.
  const ControlChannel& control() const { return control_; }
  /// Init's pid, as the host knows it.
  pid_t pid() const { return pid_; }
  /// The root folder that the command sees.
  virtual int root() const = 0;
  /// A view of the jail's processes, and of the in-memory folders that `spec` has.
  virtual Usage usage(const plan::LaunchSpec& spec) const = 0;
  /// Given that something listens on this port where the command would connect to it: whether that
  /// is a process in the jail.
  virtual bool owns_listener(uint16_t /*port*/) const { return true; }

  /// The folders that hold masked files, as paths inside.
  virtual sys::Strings masked_folders() const { return {}; }
  /// Masks again whatever has lost its mount. Throws if it cannot.
  virtual LostMasks renew_masks() const { return {}; }
  /// Needs Capabilities::mounts.
  virtual void add_mount(const plan::Mount& /*mount*/) {
    throw sys::Error("this jail has no mounts");
  }

  /// Kills whatever is left, and returns when it is gone.
  virtual void end() = 0;

 protected:
  explicit Jail(bool has_namespaces) : has_namespaces_(has_namespaces) {}

  /// Returns init's ends.
  std::pair<InitChannel, SocketChannel::Peer> open_channels();
  const sys::Fd& handle(Handle which) const { return handles_.at(static_cast<size_t>(which)); }
  /// Adds the fix for the first kernel feature that is missing, unless `error` has a fix.
  sys::Error with_advice(const sys::Error& error) const;
  /// Throws the reason that init gave for giving up.
  [[noreturn]] void throw_failure() const;

  ControlChannel control_;
  SocketChannel sockets_;
  pid_t pid_ = 0;
  bool running_ = false;

 private:
  bool has_namespaces_;
  std::array<sys::Fd, static_cast<size_t>(Handle::count)> handles_;
};

/// Makes the Jail of one run. Construct it first thing, while the process has one thread and has
/// read no secret: it clones init for the usual back end, before the profiles say which is wanted.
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
