#include "sandbox/gvisor/batch_start.h"

#include <fcntl.h>
#include <sched.h>

#include "sandbox/process_tree.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::sandbox::gvisor {
namespace {

bool change_policy(int from, int to) {
  if (::sched_getscheduler(0) != SCHED_OTHER) return false;
  bool has_changed = false;
  for (const pid_t process : other_processes()) {
    for (const auto& task : sys::list_directory(AT_FDCWD, sys::format("/proc/{}/task", process))) {
      const pid_t thread = std::stoi(task.name);
      const sched_param none{};
      if (::sched_getscheduler(thread) == from && ::sched_setscheduler(thread, to, &none) == 0)
        has_changed = true;
    }
  }
  return has_changed;
}

}  // namespace

void begin_batch() { change_policy(SCHED_OTHER, SCHED_BATCH); }

bool end_batch() { return change_policy(SCHED_BATCH, SCHED_OTHER); }

}  // namespace jail::sandbox::gvisor
