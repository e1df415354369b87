// Builds and enforces Landlock rulesets, using what the running kernel's ABI offers. Init, the
// reaper and the proxy process each confine themselves with it. The rules are trusted.
#pragma once

#include <cstdint>

#include "sys/fd.h"

namespace jail::sandbox {

/// The kernel's Landlock ABI version, or 0 if it has no Landlock.
int landlock_abi();

constexpr int kAbiGuardsTruncate = 3;
constexpr int kAbiGuardsIoctl = 5;
constexpr int kAbiScopesSignals = 6;
/// From this version on, Landlock refuses connections to the host's pathname sockets.
constexpr int kAbiGuardsSockets = 9;

/// Lets this process signal only itself and its descendants, and restricts nothing else. Returns
/// false, with nothing changed, if the kernel cannot do that. Needs no_new_privs.
bool scope_signals();

/// A ruleset that denies every kind of file access that this kernel can restrict, except what
/// allow() grants.
class Landlock {
 public:
  enum class Use {
    list,     ///< Names only.
    read,     ///< Read and execute.
    write,    ///< Everything, short of making device nodes and reaching the host's sockets.
    append,   ///< Write a file, but not read it.
    device,   ///< Read, write and ioctl.
    connect,  ///< Connect to a Unix socket.
  };

  /// Throws if the kernel has no Landlock. With `closes_tcp` it also denies every TCP bind and
  /// connect, where the kernel can.
  explicit Landlock(bool closes_tcp = false);
  /// A ruleset that denies only writes, and signals to the layers above it. Without `sockets`, it
  /// does not restrict the making of Unix sockets.
  static Landlock for_writes(bool sockets);

  /// Allows `use` of the file that `fd` is open on, or of all beneath that directory.
  void allow(int fd, Use use);
  /// Restricts this process and all that it starts. Needs no_new_privs.
  void enforce();

 private:
  Landlock(uint64_t files, uint64_t network, uint64_t scopes);

  uint64_t handled_ = 0;
  sys::Fd ruleset_;
};

}  // namespace jail::sandbox
