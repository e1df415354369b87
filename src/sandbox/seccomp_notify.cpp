#include "sandbox/seccomp_notify.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <bit>

#include "sandbox/in_root.h"
#include "sandbox/proc_files.h"
#include "sys/faults.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::sandbox {
namespace {

constexpr unsigned long kWaitKillableRecv = 1UL << 5;  // Linux 5.19
// A signal then restarts a call whose notification has not been received, and never fails it.
constexpr unsigned long kRestartBeforeRecv = 1UL << 6;
constexpr size_t kPage = 4096;

long install_with_listener(const sock_fprog* program, unsigned long flags = 0) {
  return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                   SECCOMP_FILTER_FLAG_NEW_LISTENER | kWaitKillableRecv | flags, program);
}

}  // namespace

void request_short_time_slice() {
  // A real-time command would otherwise wait for a thread that it outranks.
  if (const int policy = ::sched_getscheduler(0); policy == SCHED_FIFO || policy == SCHED_RR)
    return;
  struct {
    uint32_t size = sizeof *this;
    uint32_t policy = SCHED_OTHER;
    uint64_t flags = 0;
    int32_t nice = ::getpriority(PRIO_PROCESS, 0);
    uint32_t priority = 0;
    uint64_t runtime = 100'000;  // Nanoseconds; the least there is.
    uint64_t deadline = 0;
    uint64_t period = 0;
  } attributes;
  ::syscall(SYS_sched_setattr, 0, &attributes, 0);
}

bool has_killable_notifications() {
  // The kernel checks the flags before it reads the filter, so one that knows them gives EFAULT.
  install_with_listener(nullptr);
  return errno != EINVAL;
}

sys::Fd listen_with(std::vector<sock_filter> filter) {
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  long listener = install_with_listener(&program, kRestartBeforeRecv);
  if (listener < 0 && errno == EINVAL) listener = install_with_listener(&program);
  if (listener < 0) sys::throw_if_fault("install a seccomp filter");
  return sys::Fd(static_cast<int>(listener));
}

std::string_view Notification::rest_of_page(uint64_t address) const {
  constexpr size_t kMaxPages = 64;
  if (pages_.size() > kMaxPages) pages_.clear();
  const size_t offset = address % kPage;
  auto& page = pages_[address - offset];
  if (page.empty()) {
    page.resize(kPage);
    const iovec here{page.data(), kPage};
    const iovec there{std::bit_cast<void*>(address - offset), kPage};
    ssize_t size = ::process_vm_readv(pid(), &here, 1, &there, 1, 0);
    if (size < 0 && (errno == EPERM || errno == ENOSYS)) {  // A container's filter may refuse it.
      const sys::Fd memory(
          ::open(sys::format("/proc/{}/mem", pid()).c_str(), O_RDONLY | O_CLOEXEC));
      if (memory)
        size = ::pread(memory.get(), page.data(), kPage, static_cast<off_t>(address - offset));
    }
    if (size != kPage) page.clear();
  }
  return page.empty() ? std::string_view() : std::string_view(page).substr(offset);
}

bool Notification::read(uint64_t address, void* into, size_t size) const {
  for (size_t done = 0; done < size;) {
    const std::string_view rest = rest_of_page(address + done);
    if (rest.empty()) return false;
    done += rest.copy(static_cast<char*>(into) + done, size - done);
  }
  return true;
}

std::optional<std::string> Notification::text(uint64_t address, size_t most) const {
  std::string result;
  while (result.size() < most) {
    const std::string_view rest = rest_of_page(address + result.size());
    if (rest.empty()) return {};
    const size_t end = rest.find('\0');
    result += rest.substr(0, end);
    if (end != std::string_view::npos) break;
  }
  return result;
}

sys::Strings Notification::words(uint64_t address, size_t most, bool& cut) const {
  sys::Strings result;
  for (uint64_t word = 0; read(address, &word, sizeof word) && word != 0; address += sizeof word) {
    const size_t size = result.emplace_back(text(word, most).value_or("")).size() + sizeof word;
    cut = size >= most;
    if (cut) break;
    most -= size;
  }
  return result;
}

std::string Notification::path_of(int descriptor) const {
  return sys::read_link(AT_FDCWD, descriptor == AT_FDCWD
                                      ? sys::format("/proc/{}/cwd", notice_.pid)
                                      : sys::format("/proc/{}/fd/{}", notice_.pid, descriptor));
}

bool Notification::is_missing(const std::string& path) const {
  const sys::Fd root(::open(sys::format("/proc/{}/root", notice_.pid).c_str(), O_PATH | O_CLOEXEC));
  if (!root || open_in(root.get(), path, RESOLVE_NO_SYMLINKS)) return false;
  if (errno != ELOOP) return errno == ENOENT && !sys::is_within(sys::normalize(path), "/proc");
  // A symlink such as /proc/self does not resolve for the supervisor, though it does for the
  // caller.
  const sys::Fd folder = open_in(root.get(), sys::parent_of(path), RESOLVE_NO_MAGICLINKS);
  return folder && !sys::stat_at(folder.get(), sys::name_of(path)) && errno == ENOENT;
}

pid_t Notification::parent() const {
  const sys::Strings fields = stat_fields(pid());
  return fields.size() > 1 ? std::stoi(fields[1]) : 0;
}

bool Notification::has_never_executed() const {
  constexpr unsigned long kForkedWithoutExec = 0x40;  // PF_FORKNOEXEC
  constexpr size_t kFlagsField = 6;
  const sys::Strings fields = stat_fields(pid());
  return fields.size() > kFlagsField && (std::stoul(fields[kFlagsField]) & kForkedWithoutExec) != 0;
}

}  // namespace jail::sandbox
