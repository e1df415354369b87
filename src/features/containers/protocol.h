// The processes of a container engine, and their messages to and from the supervisor.
//
//   helper            in the jail's user namespace, outside its pid namespace: builds the root
//    └─ relay         in the jail's pid and network namespaces, confined: passes connections on
//        └─ init      root of new user, pid, mount, network, IPC and UTS namespaces
//            └─ podman, and every container
//
// Whoever can use podman's API can do whatever podman can, so init and all beneath it are as
// hostile as the command. The relay reads their bytes, so its reports are not trusted either.
#pragma once

#include <variant>

#include "ipc/channel.h"
#include "policy/rules.h"
#include "policy/syscalls.h"

namespace jail::containers {

constexpr const char* kEngineSubcommand = "__containers";

/// The API's socket, at the same path for the command and for the engine.
constexpr const char* kApiSocket = "/run/jail/docker.sock";
// Paths that only the engine has.
constexpr const char* kEngineFolder = "/run/engine";
constexpr const char* kStoreMount = "/run/engine/store";
constexpr const char* kEngineLog = "/run/engine/log";
constexpr const char* kEngineScript = "/run/engine/start";
constexpr const char* kResolverSettings = "/run/engine/resolv.conf";

/// The two ends of the link between the jail's network and the engine's. RFC 7335 keeps these for
/// use within one machine.
constexpr const char* kJailAddress = "192.0.0.1";
constexpr const char* kEngineAddress = "192.0.0.2";

struct JailNamespaces {
  sys::Fd user;
  sys::Fd mount;
  sys::Fd pid;
  sys::Fd net;
};

/// How the engine's files differ from a read-only copy of the command's.
struct EngineFiles {
  std::string store;      ///< On the user's machine.
  sys::Strings shared;    ///< Folders that stay writable, unless something is mounted in them.
  sys::Strings carried;   ///< The paths in the command's /run that the engine gets too.
  sys::Strings covered;   ///< See closed_files.h.
  sys::Strings searched;  ///< The folders in which to look for more files to cover.
  sys::Strings skipped;   ///< The names of folders that this search passes over.
  std::map<std::string, std::string> made;  ///< Contents, by path in its own /run.
};

/// The first order, to the helper.
struct StartEngine {
  JailNamespaces namespaces;
  pid_t init;          ///< The jail's, whose limits the engine inherits.
  std::string cgroup;  ///< The folder of the jail's own cgroup, or "".
  EngineFiles files;
  sys::Fd store_lock;
  sys::Strings environment;
  policy::SyscallRules syscalls;
  sys::Fd listener;  ///< The command's end of kApiSocket.
};
/// The supervisor watches the engine's mounts now, so podman may start.
struct RunEngine {};

/// The relay sends this before any hostile code has run.
struct EngineBuilt {
  sys::Fd init;  ///< A pidfd.
  sys::Fd root;
  sys::Fd jail_mounts;  ///< The command's mountinfo.
  sys::Fd own_mounts;   ///< The mountinfo of the tree that the engine has a locked copy of.
  sys::Strings writable;
  bool has_other_users;
};
/// An error in the engine's output for which jail has advice.
enum class Trouble { read_only, disk_full };

using EngineChannel = ipc::Channel<std::variant<StartEngine, RunEngine>,
                                   std::variant<EngineBuilt, Trouble, sys::Error>>;

/// An error that names the cause of `trouble` and its fix.
sys::Error advice_for(Trouble trouble);

/// The helper's main function. Its standard input is the channel to the supervisor.
int run_engine_helper();

}  // namespace jail::containers
