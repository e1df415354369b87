#include "sandbox/seccomp_notify.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <array>
#include <csignal>

#include <sched.h>
#include <sys/resource.h>
#include <bit>
#include "policy/syscalls.h"
#include "sandbox/in_root.h"
#include "sandbox/process_tree.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::sandbox {
namespace {

constexpr unsigned long kWaitKillableRecv = 1UL << 5;          // Linux 5.19
constexpr unsigned long kSetFlags = SECCOMP_IOW(4, uint64_t);  // Linux 6.6
constexpr unsigned long kWakeOnThisCpu = 1;
constexpr size_t kPage = 4096;

/// From Linux 6.12, a thread that asks for a short time slice is scheduled sooner.
void request_short_time_slice() {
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

long install_with_listener(const sock_fprog* program) {
  return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                   SECCOMP_FILTER_FLAG_NEW_LISTENER | kWaitKillableRecv, program);
}

}  // namespace

bool has_killable_notifications() {
  // The kernel checks the flags before it reads the filter, so one that knows them gives EFAULT.
  install_with_listener(nullptr);
  return errno != EINVAL;
}

sys::Fd notify_on(const sys::Strings& calls) {
  // Other architectures need no test here: the command's own filter refuses them, and that wins.
  std::vector<sock_filter> filter = {{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)}};
  for (const auto& call : calls) {
    const int number = policy::syscall_number(call).value_or(-1);
    if (number < 0) continue;
    filter.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, 1, static_cast<uint32_t>(number)});
    filter.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_USER_NOTIF});
  }
  if (filter.size() == 1) return {};
  filter.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW});
  return listen_with(std::move(filter));
}

sys::Fd listen_with(std::vector<sock_filter> filter) {
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  return sys::Fd(static_cast<int>(install_with_listener(&program)));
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
  const std::string stat = sys::read_file(sys::format("/proc/{}/stat", notice_.pid)).value_or("");
  const sys::Strings fields = fields_in_stat(stat);
  return fields.size() > 1 ? std::stoi(fields[1]) : 0;
}

bool Notification::has_never_executed() const {
  constexpr unsigned long kForkedWithoutExec = 0x40;  // PF_FORKNOEXEC
  constexpr size_t kFlagsField = 6;
  const std::string stat = sys::read_file(sys::format("/proc/{}/stat", notice_.pid)).value_or("");
  const sys::Strings fields = fields_in_stat(stat);
  return fields.size() > kFlagsField && (std::stoul(fields[kFlagsField]) & kForkedWithoutExec) != 0;
}

SeccompListener::SeccompListener(sys::Fd listener, Decider decider)
    : listener_(std::move(listener)), decider_(std::move(decider)) {
  if (!listener_) return;
  stop_ = sys::own(::eventfd(0, EFD_CLOEXEC), "make an eventfd");
  ::ioctl(listener_.get(), kSetFlags, kWakeOnThisCpu);
  // The supervisor reads its signals from a signalfd, so the new thread must have them all blocked.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::thread([this] { serve(); });
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

SeccompListener::~SeccompListener() {
  if (!listener_) return;
  ::eventfd_write(stop_.get(), 1);
  thread_.join();
}

SeccompListener::Subscription SeccompListener::subscribe(Observer observer) {
  const std::lock_guard lock(mutex_);
  const auto place = observers_.insert(observers_.end(), std::move(observer));
  return {this, [place](SeccompListener* self) {
            const std::lock_guard held(self->mutex_);
            self->observers_.erase(place);
          }};
}

int SeccompListener::observe(const Notification& call) {
  const std::lock_guard lock(mutex_);
  for (const auto& observer : observers_) {
    try {
      if (const int error = observer(call); error != 0) return error;
    } catch (const std::exception&) {
      continue;  // The process has gone while it was being looked at.
    }
  }
  return 0;
}

void SeccompListener::serve() {
  request_short_time_slice();
  for (;;) {
    std::array<pollfd, 2> events = {{{listener_.get(), POLLIN, 0}, {stop_.get(), POLLIN, 0}}};
    if (::poll(events.data(), events.size(), -1) < 0) continue;
    if (events[1].revents != 0 || (events[0].revents & POLLHUP) != 0) return;
    seccomp_notif notice{};
    if ((events[0].revents & POLLIN) == 0 ||
        ::ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0) {
      continue;
    }
    const Notification call(notice);
    seccomp_notif_resp answer{.id = notice.id, .error = -observe(call)};
    if (answer.error == 0 && decider_ && decider_(call, listener_.get())) continue;
    if (answer.error == 0) answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    // Unanswered, the caller would wait for ever.
    while (::ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_SEND, &answer) != 0 &&
           (errno == EINTR || errno == ENOMEM)) {
    }
  }
}

}  // namespace jail::sandbox
