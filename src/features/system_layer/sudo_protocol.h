// The messages of one sudo. Its client, inside the jail, sends a request to the supervisor, which
// passes it to a helper together with the client's socket. The command can send any request, so
// neither trusts it.
#pragma once

#include <sys/types.h>

#include <variant>

#include "ipc/channel.h"
#include "sys/error.h"
#include "sys/text.h"

namespace jail::system_layer {

constexpr const char* kSudoSocket = "/run/jail/sudo.sock";
constexpr const char* kSudoSubcommand = "__sudo";
constexpr const char* kRootSubcommand = "__root";
constexpr size_t kMaxSudoRequestSize = size_t{4} << 20;
constexpr const char* kRootPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

struct SudoRequest {
  sys::Strings argv;
  sys::Strings environment;  ///< NAME=VALUE.
  std::string directory;
  // Each is a pipe or a PTY, or empty for /dev/null. Through a file of the command's, root could
  // write to the project past the write monitor.
  sys::Fd input;
  sys::Fd output;
  sys::Fd errors;
};
/// A signal for root's process group.
struct SudoSignal {
  int number;
};
struct SudoExited {
  int status;  ///< As wait(2) gives it.
  std::string notice;
};

using SudoMessage = std::variant<SudoRequest, SudoSignal>;
using SudoReply = std::variant<SudoExited, sys::Error>;
/// The client's end.
using SudoChannel = ipc::Channel<SudoMessage, SudoReply>;

/// A mount that root may write, as it was before the command started.
struct WritableMount {
  std::string path;
  uint64_t device;
  uint64_t inode;
};

/// What the supervisor sends to a helper, on its standard input.
struct RootOrder {
  SudoRequest request;
  sys::Fd client;
  sys::Fd user_namespace;
  sys::Fd mount_namespace;
  sys::Fd pid_namespace;
  sys::Fd net_namespace;
  sys::Fd generation;
  pid_t init;
  std::string hostname;
  std::vector<WritableMount> writable;
  sys::Strings denied_calls;
};
using RootChannel = ipc::Channel<RootOrder, bool>;

/// Root's environment. `all` is the command's, and `keeps_all` is sudo's -E.
sys::Environment variables_for_root(const sys::Environment& all, bool keeps_all);

/// The main functions of the client and of the helper.
int sudo_command(const sys::Strings& words);
int serve_root();

}  // namespace jail::system_layer
