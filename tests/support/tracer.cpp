#include "support/tracer.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <array>
#include <bit>
#include <climits>
#include <csignal>
#include <filesystem>

#include "support/world.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test {
namespace {

/// Root needs no no_new_privs for this, so the run still has to set that itself.
void stop_at_calls(std::optional<long> only) {
  const auto wanted = static_cast<uint32_t>(only.value_or(0));
  std::array<sock_filter, 5> filter = {
      {{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
       {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, SYS_landlock_restrict_self},
       {static_cast<uint16_t>(BPF_JMP | (only ? BPF_JEQ : BPF_JGE) | BPF_K), 0, 1, wanted},
       {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_TRACE},
       {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
  const sock_fprog program{filter.size(), filter.data()};
  const AsRoot powers;
  sys::check(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program), "install a filter");
}

void fail_call(pid_t task, int error) {
  user_regs_struct registers{};
  iovec all{&registers, sizeof registers};
  ::ptrace(PTRACE_GETREGSET, task, NT_PRSTATUS, &all);
#if defined(__x86_64__)
  registers.orig_rax = -1;
  registers.rax = -error;
#else
  int none = -1;
  iovec number{&none, sizeof none};
  ::ptrace(PTRACE_SETREGSET, task, NT_ARM_SYSTEM_CALL, &number);
  registers.regs[0] = -error;
#endif
  ::ptrace(PTRACE_SETREGSET, task, NT_PRSTATUS, &all);
}

std::optional<size_t> path_argument(const std::string& call) {
  if (sys::contains({"access", "chdir", "chmod", "execve", "mkdir", "readlink", "unlink"}, call))
    return 0;
  const bool takes_folder = call.ends_with("at") || call.ends_with("at2") || call == "statx";
  return takes_folder && call != "fstat" ? std::optional(call == "symlinkat" ? 2 : 1)
                                         : std::nullopt;
}

/// Session ids, pids and the names of temporary files differ from run to run.
std::string steady_path(pid_t task, uint64_t address) {
  std::string text(PATH_MAX, '\0');
  const iovec here{text.data(), text.size() - 1};
  const iovec there{std::bit_cast<void*>(address), text.size() - 1};
  ::process_vm_readv(task, &here, 1, &there, 1, 0);
  text.resize(text.find('\0'));
  std::string steady;
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find_first_of("/-.", at), text.size());
    const std::string word = text.substr(at, end - at);
    steady += word.find_first_of("0123456789") == std::string::npos ? word : "#";
    steady += text.substr(end, 1);
    at = end + 1;
  }
  return steady;
}

std::string proc_file(pid_t task, const char* name) {
  try {
    return sys::read_file(sys::format("/proc/{}/{}", task, name)).value_or("");
  } catch (const sys::Error&) {
    return "";  // It ended while it was being read.
  }
}

std::map<std::string, Strings> status_of(pid_t task) {
  std::map<std::string, Strings> status;
  for (const auto& line : sys::split(proc_file(task, "status"), '\n'))
    status[line.substr(0, line.find(':'))] = sys::split(line, '\t');
  return status;
}

/// In a jail the same file has another path.
bool runs(pid_t task, const std::string& program) {
  std::error_code unknown;
  return std::filesystem::equivalent(sys::format("/proc/{}/exe", task), program, unknown);
}

std::pair<uint64_t, uint64_t> loader_of(pid_t task) {
  for (const auto& line : sys::split(proc_file(task, "maps"), '\n')) {
    if (line.find(" r-xp ") != std::string::npos && line.find("/ld-") != std::string::npos)
      return {std::stoull(line, nullptr, 16),
              std::stoull(line.substr(line.find('-') + 1), nullptr, 16)};
  }
  return {};
}

sys::Fd memory_file() { return sys::own(::memfd_create("stream", MFD_CLOEXEC), "make a file"); }

}  // namespace

std::string SystemCall::name() const {
  const std::unique_ptr<char, decltype(&::free)> text(
      ::seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, static_cast<int>(number)), ::free);
  return text ? text.get() : std::to_string(number);
}

bool SystemCall::can_fail() const {
  static const Strings never = sys::split(
      "arch_prctl brk close exit exit_group futex getegid geteuid getgid getpgrp getpid getppid "
      "gettid getuid madvise munmap rseq rt_sigaction rt_sigprocmask rt_sigreturn sched_yield "
      "set_robust_list set_tid_address umask uname",
      ' ');
  return !sys::contains(never, name());
}

std::ostream& operator<<(std::ostream& stream, const SystemCall& call) {
  return stream << call.process << ": " << call.name() << "(" << call.path << "), no. " << call.nth;
}

Result Tracer::run(Command command, const Observer& observer) {
  const std::array streams = {memory_file(), memory_file(), memory_file()};
  command.before = [this, before = std::move(command.before)] {
    if (before) before();
    ::raise(SIGSTOP);
    stop_at_calls(only_);
  };
  first_ = spawn(command, [&] {
    for (int fd = 0; fd < 3; ++fd) ::dup2(streams.at(fd).get(), fd);
  });
  live_ = {{first_, {"jail"}}};
  adopted_ = {first_};
  Result result;
  {
    const AsRoot powers;
    ::waitpid(first_, nullptr, WUNTRACED);
    sys::check(::ptrace(PTRACE_SEIZE, first_, nullptr,
                        PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                            PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL),
               "trace jail");
    ::kill(first_, SIGCONT);
    follow(observer, result);
  }
  result.out = sys::read_file(sys::proc_path(streams[1].get())).value_or("");
  result.err = sys::read_file(sys::proc_path(streams[2].get())).value_or("");
  return result;
}

void Tracer::follow(const Observer& observer, Result& result) {
  struct sigaction interrupt {};
  interrupt.sa_handler = [](int) {};
  ::sigaction(SIGALRM, &interrupt, nullptr);
  ::alarm(kPatience.count());
  int status = 0;
  // With __WCLONE this waits for every traced process, and for none of the test's servers.
  for (pid_t task = 0; (task = ::waitpid(-1, &status, __WCLONE)) > 0;) {
    if (!WIFSTOPPED(status)) {
      live_.erase(task);
      adopted_.insert(task);
      if (task == first_ && WIFEXITED(status)) result.code = WEXITSTATUS(status);
      if (task == first_ && WIFSIGNALED(status)) result.signal = WTERMSIG(status);
      continue;
    }
    adopt(task);
    const int event = status >> 16;
    if (event == PTRACE_EVENT_SECCOMP) stop_at_call(task, observer);
    if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_CLONE) {
      // Before the parent goes on, so that the child inherits what the parent has now.
      unsigned long child = 0;
      if (::ptrace(PTRACE_GETEVENTMSG, task, nullptr, &child) == 0)
        adopt(static_cast<pid_t>(child));
    }
    if (event == PTRACE_EVENT_EXEC) stop_at_exec(task);
    ::ptrace(PTRACE_CONT, task, nullptr, event == 0 ? WSTOPSIG(status) : 0);
  }
  const bool all_ended = errno == ECHILD;
  ::alarm(0);
  if (all_ended) return;
  Strings names;
  for (const auto& [task, known] : live_) {
    names.push_back(known.name);
    ::kill(task, SIGKILL);
  }
  while (::waitpid(-1, nullptr, __WCLONE) > 0) {
  }
  throw sys::Error("these did not end: " + sys::join(names, ", "));
}

void Tracer::adopt(pid_t task) {
  if (!adopted_.insert(task).second) return;
  const auto status = status_of(task);
  const auto known = [&](const char* key) {
    const auto found = live_.find(std::stoi(status.at(key).back()));
    return found == live_.end() ? Task{} : found->second;
  };
  if (const Task process = known("Tgid"); !process.name.empty()) {
    live_[task] = process;
    return;
  }
  Task& child = live_[task] = known("PPid");
  child.name = sys::format("{}/{}", child.name, ++children_[child.name]);
  child.is_jail = runs(task, kJail);
  // The container engine's pid namespace lies deeper.
  if (status.at("NSpid").size() != 3 || status.at("NSpid").back() != "1") return;
  init_ = task;
  supervisor_ = std::stoi(status.at("PPid").back());
}

void Tracer::stop_at_exec(pid_t task) {
  Task& known = live_[task];
  known.is_jail = runs(task, kJail);
  if (known.is_jail) {
    known.loader = loader_of(task);
    const Strings words = sys::split(proc_file(task, "cmdline"), '\0');
    if (words.size() > 1 && words[1].starts_with("__")) known.name = words[1];
  }
  has_command_ = has_command_ || status_of(task).at("NSpid").size() > 2;
  if (started_ || !runs(task, program_)) return;
  started_ = true;
  note_confinement(task, program_);
  for (const auto& [other, about] : live_) {
    if (about.is_jail) note_confinement(other, about.name);
  }
}

void Tracer::note_confinement(pid_t task, const std::string& name) {
  const auto status = status_of(task);
  if (!status.contains("VmSize") || std::stoi(status.at("Tgid").back()) != task) return;
  Strings lines = {sys::format("Landlock layers: {}", live_.at(task).landlock_layers)};
  for (const char* key : {"CapPrm", "NoNewPrivs", "Seccomp_filters"})
    lines.push_back(sys::join(status.at(key), " "));
  // The files of a process that is not dumpable are root's.
  const auto memory = sys::stat_at(AT_FDCWD, sys::format("/proc/{}/mem", task));
  if (!memory) return;
  if (memory->st_uid != 0) lines.emplace_back("is dumpable");
  confinement_[name] = lines;
}

pid_t Tracer::find(const std::string& name) const {
  for (const auto& [task, known] : live_) {
    if (proc_file(task, "comm") == name + "\n") return task;
  }
  return 0;
}

pid_t Tracer::supervisor() const {
  return live_.contains(supervisor_) ? supervisor_ : live_.rbegin()->first;
}

void Tracer::stop_at_call(pid_t task, const Observer& observer) {
  __ptrace_syscall_info info{};
  if (::ptrace(PTRACE_GET_SYSCALL_INFO, task, sizeof info, &info) <= 0) return;  // It was killed.
  const uint64_t from = info.instruction_pointer;
  Task& known = live_[task];
  if (!known.is_jail || (from >= known.loader.first && from < known.loader.second)) return;
  SystemCall call{known.name, static_cast<long>(info.seccomp.nr)};
  if (const auto index = path_argument(call.name()))
    call.path = steady_path(task, info.seccomp.args[*index]);
  const int nth = ++counts_[call];
  call.nth = nth;
  caller_ = task;
  if (const int error = observer(call); error != 0) return fail_call(task, error);
  if (call.number == SYS_landlock_restrict_self) ++known.landlock_layers;
}

}  // namespace jail::test
