#include "sandbox/monitor/caller.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <charconv>

#include "sys/format.h"

namespace jail::sandbox::monitor {
namespace {

constexpr uint32_t kPtrace = 1U << CAP_SYS_PTRACE;

/// The calling thread's capabilities. libcap would apply a change to every thread.
class ThreadCapabilities {
 public:
  ThreadCapabilities() {
    sys::check(::syscall(SYS_capget, &header_, sets_.data()), "read capabilities");
  }
  __user_cap_data_struct& low() { return sets_[0]; }
  __user_cap_data_struct& high() { return sets_[1]; }
  void set() { sys::check(::syscall(SYS_capset, &header_, sets_.data()), "set capabilities"); }

 private:
  __user_cap_header_struct header_{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets_{};
};

/// Calls `attempt`, and if that fails, once more with CAP_SYS_PTRACE. The capability is off at all
/// other times, or a path through /proc could reach init's files.
template <class Attempt>
auto with_ptrace_if_needed(const Attempt& attempt) {
  auto result = attempt();
  if (result || errno == ENOENT || errno == EBADF) return result;
  const int error = errno;
  ThreadCapabilities capabilities;
  errno = error;
  if ((capabilities.low().permitted & kPtrace) == 0) return result;
  capabilities.low().effective |= kPtrace;
  capabilities.set();
  const std::shared_ptr<void> lower(nullptr, [&](void*) {
    const int kept = errno;
    capabilities.low().effective &= ~kPtrace;
    capabilities.set();
    errno = kept;
  });
  return attempt();
}

[[noreturn]] void fail_to_read() {
  if (errno == EPERM || errno == EACCES) throw Unreadable();
  fail(EFAULT);
}

}  // namespace

std::string Caller::bytes(uint64_t address, size_t size) const {
  std::string result(size, '\0');
  if (!with_ptrace_if_needed([&] { return notification_.read(address, result.data(), size); }))
    fail_to_read();
  return result;
}

std::string Caller::text(uint64_t address, size_t size, int too_long) const {
  auto result = with_ptrace_if_needed([&] { return notification_.text(address, size); });
  if (!result) fail_to_read();
  if (result->size() >= size) fail(too_long);
  return std::move(*result);
}

sys::Fd Caller::duplicate(int descriptor) const {
  const sys::Fd pidfd = owned(::syscall(SYS_pidfd_open, process(), 0));
  sys::Fd copy = with_ptrace_if_needed([&] {
    return sys::Fd(static_cast<int>(::syscall(SYS_pidfd_getfd, pidfd.get(), descriptor, 0)));
  });
  if (!copy) fail(errno);
  return copy;
}

sys::Fd Caller::open(int descriptor) const {
  const std::string link = descriptor == AT_FDCWD
                               ? sys::format("/proc/{}/cwd", thread())
                               : sys::format("/proc/{}/fd/{}", thread(), descriptor);
  sys::Fd file =
      with_ptrace_if_needed([&] { return sys::Fd(::open(link.c_str(), O_PATH | O_CLOEXEC)); });
  if (file) return file;
  // The folder `fd` of a process that is not dumpable belongs to root.
  if (errno == EACCES && descriptor != AT_FDCWD) return duplicate(descriptor);
  fail(errno == ENOENT ? EBADF : errno);
}

namespace {

/// The number after `label` near the start of a file in /proc.
std::optional<uint64_t> number_in(const std::string& path, std::string_view label, int base) {
  const sys::Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 256> start{};
  const ssize_t size = file ? ::read(file.get(), start.data(), start.size()) : -1;
  const std::string_view text(start.data(), std::max<ssize_t>(size, 0));
  const size_t at = text.find(label);
  if (at == std::string_view::npos) return {};
  uint64_t number = 0;
  std::from_chars(text.data() + at + label.size(), text.data() + text.size(), number, base);
  return number;
}

}  // namespace

int Caller::flags_of(int descriptor) const {
  const auto flags =
      number_in(sys::format("/proc/{}/fdinfo/{}", thread(), descriptor), "\nflags:\t", 8);
  return flags ? static_cast<int>(*flags) : ::fcntl(duplicate(descriptor).get(), F_GETFL);
}

uint64_t Caller::status(std::string_view label, int base) const {
  const auto number = number_in(sys::format("/proc/{}/status", thread()), label, base);
  if (!number) fail(ESRCH);
  return *number;
}

mode_t Caller::umask() const { return static_cast<mode_t>(status("\nUmask:\t", 8)); }

uint64_t Caller::limit(int resource) const {
  rlimit limits{RLIM_INFINITY, RLIM_INFINITY};
  ::syscall(SYS_prlimit64, thread(), resource, nullptr, &limits);
  return limits.rlim_cur;
}

bool Caller::has_free_descriptor() const {
  // The kernel takes the lowest number that is free, so the highest nearly always is.
  for (uint64_t number = limit(RLIMIT_NOFILE); number > 0; --number) {
    struct stat info {};
    if (::lstat(sys::format("/proc/{}/fd/{}", thread(), number - 1).c_str(), &info) != 0)
      return true;
  }
  return false;
}

pid_t Caller::process() const { return static_cast<pid_t>(status("\nTgid:\t", 10)); }

void keep_ptrace_in_reserve(bool keeps_effective) {
  ThreadCapabilities capabilities;
  auto& low = capabilities.low();
  const uint32_t effective = keeps_effective ? low.effective & ~kPtrace : 0;
  low = {.effective = effective, .permitted = effective | (low.permitted & kPtrace)};
  capabilities.high() = {};
  capabilities.set();
}

}  // namespace jail::sandbox::monitor
