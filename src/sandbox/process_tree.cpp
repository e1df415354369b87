#include "sandbox/process_tree.h"

#include <dirent.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <memory>
#include <utility>

#include "sandbox/proc_files.h"
#include "sys/error.h"

namespace jail::sandbox {
namespace {

/// Unlike sys::list_directory, it throws if /proc cannot be read.
std::vector<pid_t> all_processes() {
  std::vector<pid_t> found;
  const std::unique_ptr<DIR, int (*)(DIR*)> proc(::opendir("/proc"), ::closedir);
  if (!proc) sys::throw_errno("list", "/proc");
  while (const dirent* entry = ::readdir(proc.get())) {
    if (const pid_t pid = std::atoi(entry->d_name); pid > 0) found.push_back(pid);
  }
  return found;
}

pid_t& monitor_pid() {
  static pid_t pid = 0;
  return pid;
}

bool has_pid_namespace() { return ::getpid() == 1; }

}  // namespace

std::vector<Descendant> descendants_of(pid_t top) {
  std::map<pid_t, std::vector<Descendant>> children;
  for (const pid_t pid : all_processes()) {
    if (const sys::Strings fields = stat_fields(pid); fields.size() > 2 && pid != top)
      children[std::stoi(fields[1])].push_back({pid, std::stoi(fields[2])});
  }
  std::vector<Descendant> found = std::exchange(children[top], {});
  for (size_t next = 0; next < found.size(); ++next) {
    for (const Descendant& child : std::exchange(children[found[next].pid], {}))
      found.push_back(child);
  }
  return found;
}

bool reap_children() {
  pid_t pid = 0;
  while ((pid = ::waitpid(-1, nullptr, WNOHANG)) > 0) {
  }
  return pid == 0;
}

void exclude_write_monitor(pid_t pid) { monitor_pid() = pid; }

std::vector<pid_t> other_processes() {
  std::vector<pid_t> found;
  if (has_pid_namespace()) {
    found = all_processes();
    std::erase_if(found, [](pid_t pid) { return pid == 1 || pid == monitor_pid(); });
  } else {
    for (const Descendant& relative : descendants_of(::getpid())) found.push_back(relative.pid);
  }
  return found;
}

void signal_other_processes(int signal) {
  if (has_pid_namespace()) return void(::kill(-1, signal));
  for (const pid_t pid : other_processes()) ::kill(pid, signal);
}

}  // namespace jail::sandbox
