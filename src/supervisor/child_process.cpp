#include "supervisor/child_process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

namespace jail::supervisor {

ChildProcess::ChildProcess(sys::Spawn how) : pid_(sys::spawn(std::move(how))) {}

ChildProcess::~ChildProcess() {
  if (pid_ == 0) return;
  ::kill(-pid_, SIGKILL);
  wait();
}

bool ChildProcess::has_ended() const {
  siginfo_t info{};
  return pid_ == 0 || ::waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

int ChildProcess::wait() { return pid_ == 0 ? 0 : sys::wait_for(std::exchange(pid_, 0)); }

}  // namespace jail::supervisor
