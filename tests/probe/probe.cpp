// Tries one action and prints "ok" or the errno's name, so that a test can ask the same question
// inside a jail and outside. Usage: jail-probe ACTION [ARGUMENT]
// Before glibc 2.36, <sys/mount.h> must come before <linux/fs.h>, which io_uring.h includes.
#include <sys/mount.h>

#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/io_uring.h>
#include <linux/keyctl.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>

namespace {

using Argument = const std::string&;

int number(Argument text) { return std::stoi(text, nullptr, 0); }

long finish_child(long pid) {
  if (pid == 0) ::_exit(0);
  if (pid > 0) ::waitpid(static_cast<pid_t>(pid), nullptr, 0);
  return pid;
}

/// A name that starts with "@" is abstract.
long with_unix_address(Argument name, int socket, int (*call)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(address.sun_path, sizeof address.sun_path - 1);
  if (name.starts_with('@')) address.sun_path[0] = '\0';
  return call(socket, reinterpret_cast<sockaddr*>(&address),
              static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.size()));
}

long connect_to(Argument name) {
  return with_unix_address(name, ::socket(AF_UNIX, SOCK_STREAM, 0), ::connect);
}

/// Prints "listening", and goes on until stdin closes.
long listen_on(Argument name) {
  const int socket = ::socket(AF_UNIX, SOCK_STREAM, 0);
  if (with_unix_address(name, socket, ::bind) != 0 || ::listen(socket, 64) != 0) return -1;
  std::puts("listening");
  std::fflush(stdout);
  return std::getchar() == EOF ? 0 : 1;
}

long push_input(unsigned long request) {
  for (const char key : std::string("pushed\n")) {
    if (::syscall(SYS_ioctl, STDIN_FILENO, request, &key) != 0) return -1;
  }
  return 0;
}

/// getpid, in the 32-bit convention.
long foreign_call(Argument /*unused*/) {
  long result = -ENOSYS;
#if defined(__x86_64__)
  asm volatile("int $0x80" : "=a"(result) : "a"(20L) : "r8", "r9", "r10", "r11", "memory");
#endif
  errno = -static_cast<int>(result);
  return static_cast<int>(result);
}

long make_bpf_map(Argument /*unused*/) {
  bpf_attr attributes{};
  attributes.map_type = BPF_MAP_TYPE_ARRAY;
  attributes.key_size = attributes.value_size = 4;
  attributes.max_entries = 1;
  return ::syscall(SYS_bpf, BPF_MAP_CREATE, &attributes, sizeof attributes);
}

long trace_child(Argument /*unused*/) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(::pause());
  const long result = ::ptrace(PTRACE_SEIZE, child, nullptr, nullptr);
  const int error = errno;
  ::kill(child, SIGKILL);
  errno = error;
  return result;
}

/// Sets the terminal raw, prints "raw", then prints each key in hexadecimal until "q". On "!" it
/// crashes.
long read_keys(Argument /*unused*/) {
  termios modes{};
  ::tcgetattr(STDIN_FILENO, &modes);
  const termios before = modes;
  ::cfmakeraw(&modes);
  ::tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  std::fputs("raw;", stdout);
  for (unsigned char key = 0;
       std::fflush(stdout) == 0 && ::read(STDIN_FILENO, &key, 1) == 1 && key != 'q';) {
    if (key == '!') std::raise(SIGSEGV);
    std::printf("key %02x;", key);
  }
  return ::tcsetattr(STDIN_FILENO, TCSANOW, &before);
}

/// Reads a line only once poll says there is one, as an event loop does.
long poll_then_read(Argument /*unused*/) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  std::array<char, 256> line{};
  while (::poll(&input, 1, -1) < 0) {
  }
  return ::read(STDIN_FILENO, line.data(), line.size() - 1) < 0
             ? -1
             : std::printf("got %s", line.data());
}

const std::map<std::string, long (*)(Argument)>& actions() {
  static const std::map<std::string, long (*)(Argument)> table = {
      {"unshare", [](Argument flags) -> long { return ::unshare(number(flags)); }},
      {"clone",
       [](Argument flags) {
         return finish_child(::syscall(SYS_clone, number(flags) | SIGCHLD, 0, 0, 0, 0));
       }},
      {"clone3",
       [](Argument flags) {
         std::array<uint64_t, 8> arguments = {static_cast<uint64_t>(number(flags)), 0, 0, 0,
                                              SIGCHLD};
         return finish_child(::syscall(SYS_clone3, arguments.data(), sizeof arguments));
       }},
      {"mount",
       [](Argument path) -> long {
         ::unshare(CLONE_NEWUSER | CLONE_NEWNS);
         return ::mount("tmpfs", path.c_str(), "tmpfs", 0, nullptr);
       }},
      {"io_uring",
       [](Argument) {
         io_uring_params parameters{};
         return ::syscall(SYS_io_uring_setup, 1, &parameters);
       }},
      {"keyring",
       [](Argument) {
         return ::syscall(SYS_keyctl, KEYCTL_GET_KEYRING_ID, KEY_SPEC_PROCESS_KEYRING, 1);
       }},
      {"bpf", make_bpf_map},
      {"syscall", [](Argument call) { return ::syscall(number(call), 0, 0, 0, 0, 0, 0); }},
      {"foreign", foreign_call},
      {"socket", [](Argument family) -> long { return ::socket(number(family), SOCK_STREAM, 0); }},
      {"personality", [](Argument) -> long { return ::personality(0xffffffff); }},
      {"ptrace", trace_child},
      {"signal", [](Argument pid) -> long { return ::kill(number(pid), 0); }},
      {"shm-create",
       [](Argument key) -> long { return ::shmget(number(key), 4096, IPC_CREAT | 0600); }},
      {"shm-open", [](Argument key) -> long { return ::shmget(number(key), 4096, 0); }},
      {"rename",
       [](Argument path) -> long { return ::rename(path.c_str(), (path + ".moved").c_str()); }},
      {"move-here", [](Argument path) -> long { return ::rename(path.c_str(), "moved-here"); }},
      {"connect", connect_to},
      {"listen", listen_on},
      {"tiocsti", [](Argument) { return push_input(TIOCSTI); }},
      {"tiocsti-high", [](Argument) { return push_input(TIOCSTI | (1UL << 32)); }},
      {"tioclinux", [](Argument) { return push_input(TIOCLINUX); }},
      {"keys", read_keys},
      {"poll-line", poll_then_read},
  };
  return table;
}

}  // namespace

int main(int argc, char** argv) try {
  const long result = actions().at(argc > 1 ? argv[1] : "")(argc > 2 ? argv[2] : "");
  std::puts(result >= 0 ? "ok" : ::strerrorname_np(errno));
  return result >= 0 ? 0 : 1;
} catch (const std::exception&) {
  std::fputs("usage: jail-probe ACTION [ARGUMENT]\n", stderr);
  return 2;
}
