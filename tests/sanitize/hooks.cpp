// Linked into the sanitized jail only: what the sanitizers need to work in each of its processes.
#include <fcntl.h>
#include <sanitizer/lsan_interface.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>

#include "support/sanitizer_reports.h"

namespace {

using jail::test::SanitizerReports;

SanitizerReports* reports = nullptr;
pid_t first_process = 0;

/// LeakSanitizer stops the threads with ptrace, and knows them by the ids that they had before any
/// fork. It cannot work under a test's filter or tracer, nor without a descriptor to spare.
bool can_look_for_leaks() {
  if (::getpid() != first_process || ::prctl(PR_GET_SECCOMP) != 0) return false;
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line == "TracerPid:\t0") return ::prctl(PR_SET_DUMPABLE, 1) == 0;
  }
  return false;
}

void look_for_leaks() {
  if (can_look_for_leaks()) __lsan_do_leak_check();
}

[[gnu::constructor(101)]] void start() {
  first_process = ::getpid();
  std::atexit(look_for_leaks);
  const int file = ::open(SanitizerReports::kPath, O_RDWR | O_CLOEXEC);
  if (file < 0) return;
  void* shared = ::mmap(nullptr, sizeof *reports, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (shared != MAP_FAILED) reports = static_cast<SanitizerReports*>(shared);
  ::close(file);
}

}  // namespace

extern "C" {

// With handle_abort, a failed library assertion is reported too.
const char* __asan_default_options() {
  return "leak_check_at_exit=0:handle_abort=1:detect_stack_use_after_return=1:quarantine_size_mb="
         "16";
}
const char* __ubsan_default_options() { return "print_stacktrace=1"; }

void __sanitizer_on_print(const char* text) {
  if (reports == nullptr) return;
  const size_t size = std::strlen(text);
  const size_t at = std::min(reports->size.fetch_add(size), reports->text.size());
  std::memcpy(reports->text.data() + at, text, std::min(size, reports->text.size() - at));
}

[[noreturn]] void __real__exit(int code);
[[noreturn]] void __wrap__exit(int code) {
  look_for_leaks();
  __real__exit(code);
}

// The proxy and the screen's process allow themselves a few calls, and the latter little memory. A
// report takes more calls, and ASan's shadow counts as terabytes.
scmp_filter_ctx __real_seccomp_init(uint32_t otherwise);
scmp_filter_ctx __wrap_seccomp_init(uint32_t otherwise) {
  return __real_seccomp_init(otherwise == SCMP_ACT_KILL_PROCESS ? SCMP_ACT_ALLOW : otherwise);
}

int __real_setrlimit(int resource, const rlimit* limit);
int __wrap_setrlimit(int resource, const rlimit* limit) {
  return resource == RLIMIT_DATA ? 0 : __real_setrlimit(resource, limit);
}
}
