#include "sandbox/monitor/caller.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <charconv>
#include <memory>
#include <optional>
#include <unordered_map>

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

/// A thread's folder in /proc, and its status file. Opening them costs more than reading them.
struct ProcFiles {
  sys::Fd folder;
  sys::Fd status;
};

/// Calls `attempt` with the ProcFiles of `thread`. Those from an earlier call may belong to a
/// thread that has ended, and then give an error, so after a failure they are opened anew.
template <class Attempt>
auto with_proc_files(pid_t thread, const Attempt& attempt) {
  constexpr size_t kMaxKept = 64;
  static std::unordered_map<pid_t, ProcFiles> kept;
  if (const auto found = kept.find(thread); found != kept.end()) {
    if (auto result = attempt(found->second)) return result;
  }
  if (kept.size() >= kMaxKept) kept.clear();
  ProcFiles& files = kept[thread] = {};
  files.folder = owned(::open(sys::format("/proc/{}", thread).c_str(), O_PATH | O_CLOEXEC));
  return attempt(files);
}

/// The start of a file in /proc; empty if it cannot be read.
std::optional<std::string> start_of(const sys::Fd& file) {
  std::array<char, 512> start{};
  const ssize_t size = ::pread(file.get(), start.data(), start.size(), 0);
  return size > 0 ? std::optional(std::string(start.data(), size)) : std::nullopt;
}

std::optional<uint64_t> number_in(std::string_view text, std::string_view label, int base) {
  const size_t at = text.find(label);
  if (at == std::string_view::npos) return {};
  uint64_t number = 0;
  std::from_chars(text.data() + at + label.size(), text.data() + text.size(), number, base);
  return number;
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
  const std::string link = descriptor == AT_FDCWD ? "cwd" : "fd/" + std::to_string(descriptor);
  sys::Fd file = with_proc_files(thread(), [&](const ProcFiles& files) {
    return with_ptrace_if_needed(
        [&] { return sys::Fd(::openat(files.folder.get(), link.c_str(), O_PATH | O_CLOEXEC)); });
  });
  if (file) return file;
  // The folder `fd` of a process that is not dumpable belongs to root.
  if (errno == EACCES && descriptor != AT_FDCWD) return duplicate(descriptor);
  fail(errno == ENOENT ? EBADF : errno);
}

int Caller::flags_of(int descriptor) const {
  const std::string name = "fdinfo/" + std::to_string(descriptor);
  const auto info = with_proc_files(thread(), [&](const ProcFiles& files) {
    return start_of(sys::Fd(::openat(files.folder.get(), name.c_str(), O_RDONLY | O_CLOEXEC)));
  });
  const auto flags = number_in(info.value_or(""), "\nflags:\t", 8);
  return flags ? static_cast<int>(*flags) : ::fcntl(duplicate(descriptor).get(), F_GETFL);
}

uint64_t Caller::status(std::string_view label, int base) const {
  if (status_.empty()) {
    status_ = with_proc_files(thread(), [](ProcFiles& files) {
                if (!files.status)
                  files.status =
                      sys::Fd(::openat(files.folder.get(), "status", O_RDONLY | O_CLOEXEC));
                return start_of(files.status);
              }).value_or("");
  }
  const auto number = number_in(status_, label, base);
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
  const uint64_t most = limit(RLIMIT_NOFILE);
  if (status("\nFDSize:\t", 10) < most) return true;
  // The kernel takes the lowest number that is free, so the highest nearly always is.
  for (uint64_t number = most; number > 0; --number) {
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
