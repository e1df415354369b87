#include "features/command_rules/read_exec.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include "sandbox/in_root.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::command_rules {
namespace {

constexpr size_t kMaxArgumentsSize = size_t{8} << 20;  // The kernel takes at most 6 MiB.

/// Throws if any part of them cannot be read.
sys::Strings read_arguments(const sandbox::Notification& call, uint64_t address) {
  sys::Strings argv;
  for (size_t size = 0; address != 0; address += sizeof address) {
    uint64_t pointer = 0;
    if (!call.read(address, &pointer, sizeof pointer)) throw sys::Error("unreadable arguments");
    if (pointer == 0) break;
    std::optional<std::string> word = call.text(pointer, kMaxArgumentsSize - size);
    if (!word) throw sys::Error("unreadable arguments");
    size += word->size() + sizeof pointer;
    if (size >= kMaxArgumentsSize) throw sys::Error("too many arguments", {}, E2BIG);
    argv.push_back(std::move(*word));
  }
  return argv;
}

}  // namespace

std::optional<Exec> read_exec(const sandbox::Notification& call, const std::string& name) {
  const bool is_at = call.number() == SYS_execveat;
  Exec exec{.directory = call.path_of(AT_FDCWD)};
  const std::string base = call.path_of(is_at ? static_cast<int>(call.argument(0)) : AT_FDCWD);
  const std::string path = name.empty() ? base : sys::join_path(base, name);
  // From a folder that has been removed, ".." still leads somewhere.
  const bool is_placed = name.starts_with('/') || (!base.empty() && !base.ends_with(" (deleted)"));
  if (!name.empty() && is_placed && call.is_missing(path)) return {};
  exec.paths = {path};
  const sys::Fd root(::open(sys::format("/proc/{}/root", call.pid()).c_str(), O_PATH | O_CLOEXEC));
  if (const sys::Fd file = sandbox::open_in(root.get(), path, RESOLVE_NO_MAGICLINKS))
    exec.paths.push_back(sys::read_link(AT_FDCWD, sys::proc_path(file.get())));
  exec.argv = read_arguments(call, call.argument(is_at ? 2 : 1));
  return exec;
}

}  // namespace jail::command_rules
