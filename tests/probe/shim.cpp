// Preloaded into jail to show it another kernel. It can only take features away, and
// shift the clock:
//   SHIM_LANDLOCK_ABI=N   caps the Landlock ABI that the kernel reports
//   SHIM_FAIL=NUMBER      makes that call fail with EPERM when it is made through syscall(2)
//   SHIM_CLOCK_STEP=N     adds N seconds to the time of day, but not to the times of files
#include <dlfcn.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <ctime>

namespace {

long setting(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtol(text, nullptr, 10) : -1;
}

// Read at load time: the command's environment replaces jail's before the last calls are made.
const long kAbi = setting("SHIM_LANDLOCK_ABI");
const long kFailing = setting("SHIM_FAIL");
const long kClockStep = std::getenv("SHIM_CLOCK_STEP") != nullptr ? setting("SHIM_CLOCK_STEP") : 0;

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* now) noexcept {
  static const auto real =
      reinterpret_cast<decltype(&clock_gettime)>(::dlsym(RTLD_NEXT, "clock_gettime"));
  const int result = real(clock, now);
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) now->tv_sec += kClockStep;
  return result;
}

extern "C" long syscall(long number, ...) {
  std::array<long, 6> a{};
  va_list list;
  va_start(list, number);
  for (long& argument : a) argument = va_arg(list, long);
  va_end(list);

  if (number == kFailing) {
    errno = EPERM;
    return -1;
  }
  const auto real = reinterpret_cast<long (*)(long, ...)>(::dlsym(RTLD_NEXT, "syscall"));
  const long result = real(number, a[0], a[1], a[2], a[3], a[4], a[5]);
  const bool asks_version = number == SYS_landlock_create_ruleset && a[0] == 0;
  return asks_version && kAbi >= 0 ? std::min(result, kAbi) : result;
}
