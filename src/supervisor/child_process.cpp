#include "supervisor/child_process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "sys/error.h"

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

int ChildProcess::wait() {
  int status = 0;
  const pid_t pid = std::exchange(pid_, 0);
  if (pid != 0) sys::retry([&] { return ::waitpid(pid, &status, 0); });
  return status;
}

}  // namespace jail::supervisor
