#include "sandbox/monitor/fifo.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "sandbox/monitor/resolve.h"
#include "sandbox/proc_files.h"
#include "sys/files.h"
#include "sys/signals.h"

namespace jail::sandbox::monitor {
namespace {

/// The kernel turns this into EINTR or a restart when it delivers the signal.
constexpr int kRestartSystemCall = 512;
constexpr int kWakeUp = SIGUSR1;

/// The errno with which a signal should end the caller's wait, or 0 if none is pending. Once the
/// monitor has received a call, only a fatal signal wakes the caller.
int interruption_of(pid_t caller) {
  const std::string status = read_proc_file(caller, "status");
  const auto field = [&](const char* label, int base) { return number_after(status, label, base); };
  // The kernel gives a signal for the whole process to the main thread, if that does not block it.
  const bool is_main = field("Tgid:", 10) == static_cast<uint64_t>(caller);
  const uint64_t open = ~field("SigBlk:", 16);
  if ((field("SigPnd:", 16) & open) != 0) return kRestartSystemCall;
  if (!is_main || (field("ShdPnd:", 16) & open) == 0) return 0;
  return field("Threads:", 10) == 1 ? kRestartSystemCall : EINTR;
}

/// Returns the descriptor, or the errno negated. kWakeUp interrupts it.
int open_blocking(const std::string& path, int flags, std::atomic<long>& thread) {
  const sigset_t wake_up = sys::signal_set({kWakeUp});
  ::pthread_sigmask(SIG_UNBLOCK, &wake_up, nullptr);
  thread = ::syscall(SYS_gettid);
  const int file = ::open(path.c_str(), flags | O_CLOEXEC);
  return file >= 0 ? file : -errno;
}

void await_other_end(const sys::Fd& fifo, int flags, pid_t caller, const Reply& reply) try {
  constexpr std::chrono::milliseconds kInterval{20};
  std::atomic<long> thread = 0;
  auto opening = std::async(std::launch::async, open_blocking, sys::proc_path(fifo.get()), flags,
                            std::ref(thread));
  int interruption = 0;
  while (opening.wait_for(kInterval) != std::future_status::ready) {
    if (interruption == 0) interruption = reply.is_awaited() ? interruption_of(caller) : EINTR;
    if (interruption != 0) ::syscall(SYS_tgkill, ::getpid(), thread.load(), kWakeUp);
  }
  const int result = opening.get();
  if (result < 0)
    return reply.finish(result == -EINTR && interruption != 0 ? interruption : -result);
  reply.finish_with(sys::Fd(result).get(), (flags & O_CLOEXEC) != 0);
} catch (const std::exception&) {
  reply.finish(ENOMEM);
}

}  // namespace

void open_fifo(sys::Fd fifo, uint32_t flags, pid_t caller, const Reply& reply) {
  const auto wanted = static_cast<int>(flags);
  if ((flags & O_NONBLOCK) != 0 || (flags & O_ACCMODE) == O_RDWR) {
    const sys::Fd file = owned(::open(sys::proc_path(fifo.get()).c_str(), wanted | O_CLOEXEC));
    return reply.finish_with(file.get(), (flags & O_CLOEXEC) != 0);
  }
  struct sigaction action {};
  action.sa_handler = [](int) {};
  ::sigaction(kWakeUp, &action, nullptr);
  std::thread(await_other_end, std::move(fifo), wanted, caller, reply).detach();
}

}  // namespace jail::sandbox::monitor
