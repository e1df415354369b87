#include "features/audit/exec_log.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <climits>

#include "sandbox/proc_files.h"
#include "sys/path.h"

namespace jail::audit {
namespace {

using sandbox::Notification;

constexpr size_t kMaxArgumentsSize = 65536;

}  // namespace

bool ExecLog::record_command() {
  command_recorded_ = true;
  return log_.record(Event("exec")
                         .text("path", context_.plan.spec.program)
                         .list("argv", log_.redactor().clean(context_.plan.spec.argv))
                         .text("cwd", context_.plan.spec.directory));
}

int ExecLog::observe(const Notification& call) {
  const bool is_exec = call.number() == SYS_execve || call.number() == SYS_execveat;
  return !is_exec || record_exec(call) ? 0 : EIO;
}

/// True if `pid` is a leader: a process that init forks to start a further command in the jail (see
/// sandbox/enter.h). It has only the seccomp filters of init, while every other process has the
/// command's filter on top.
bool ExecLog::is_leader(pid_t pid) const {
  const auto filters = [](pid_t process) {
    return sandbox::number_after(sandbox::read_proc_file(process, "status"), "Seccomp_filters:");
  };
  const uint64_t count = filters(pid);
  return count != 0 && count == filters(context_.jail.pid());
}

/// True for the execve by which init starts the command, or a leader a service or `jail enter`.
/// Its caller is still a copy of init, whose memory and /proc links are closed to the supervisor.
bool ExecLog::is_made_by_jail(const Notification& call, pid_t parent) {
  if (!call.path_of(AT_FDCWD).empty() || !call.has_never_executed()) return false;
  if (parent != context_.jail.pid() && !is_leader(parent)) return false;
  // Each of them starts one child. Any other was adopted, or made with CLONE_PARENT.
  return first_children_.try_emplace(parent, call.pid()).first->second == call.pid();
}

bool ExecLog::record_exec(const Notification& call) {
  const size_t first = call.number() == SYS_execveat ? 1 : 0;
  const auto name = call.text(call.argument(first), PATH_MAX);
  if (!name) {
    const pid_t parent = call.parent();
    if (!is_made_by_jail(call, parent))
      return log_.record(Event("exec").list("argv", {}).flag("unreadable", true));
    // What a leader starts is logged by whoever asked for it.
    return parent != context_.jail.pid() || command_recorded_ || record_command();
  }
  const std::string directory = call.path_of(AT_FDCWD);
  const int from = first == 0 ? AT_FDCWD : static_cast<int>(call.argument(0));
  std::string folder = from == AT_FDCWD ? directory : call.path_of(from);
  if (folder.empty() && from != AT_FDCWD) folder = "/dev/fd/" + std::to_string(from);
  const std::string path = sys::join_path(folder, *name);
  // Leave out a program that does not exist: a search of PATH calls execve for each folder in turn.
  if (from == AT_FDCWD && call.is_missing(path)) return true;
  bool cut = false;
  const sys::Strings argv = call.words(call.argument(first + 1), kMaxArgumentsSize, cut);
  command_recorded_ = command_recorded_ || argv == context_.plan.spec.argv;
  Event event("exec");
  event.text("path", path).list("argv", log_.redactor().clean(argv)).text("cwd", directory);
  if (cut) event.flag("truncated", true);
  return log_.record(event);
}

}  // namespace jail::audit
