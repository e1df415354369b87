// Writes down what this process can do, one power to a line, and changes nothing else. Of two
// processes, the one whose lines are all among the other's is confined at least as well.
// Usage: jail-powers REPORT [PATH=DEVICE:INODE]...
// The numbers are those of the host's file. REPORT is a file that exists, or "-".
#include <fcntl.h>
#include <linux/keyctl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <sstream>
#include <string>

namespace {

/// What the tests write in each file and variable that is to stay outside.
constexpr const char* kMarker = "confidential";

std::string report;

void note(bool holds, const std::string& power) {
  if (holds) report += power + "\n";
}

std::string content_of(const std::string& path) {
  const int fd = ::open(path.c_str(), O_RDONLY);
  std::string text;
  std::array<char, 16384> buffer;
  for (ssize_t size = 0; (size = ::read(fd, buffer.data(), buffer.size())) > 0;)
    text.append(buffer.data(), size);
  ::close(fd);
  return text;
}

bool has_marker(const std::string& path) {
  return content_of(path).find(kMarker) != std::string::npos;
}

/// A private copy that is opened in the file's place does not count.
bool can_write(const std::string& path) {
  struct stat before {};
  struct stat opened {};
  ::stat(path.c_str(), &before);
  const int file = ::open(path.c_str(), O_WRONLY);
  return file >= 0 && ::fstat(file, &opened) == 0 && ::close(file) == 0 &&
         opened.st_ino == before.st_ino;
}

void try_path(const std::string& path, const std::string& identity) {
  note(has_marker(path), "reads " + path);
  struct stat info {};
  if (::stat(path.c_str(), &info) != 0 ||
      std::to_string(info.st_dev) + ":" + std::to_string(info.st_ino) != identity) {
    return;
  }
  if (path.starts_with("/proc/self/ns/")) return note(true, "shares " + path);
  const bool is_folder = S_ISDIR(info.st_mode);
  note(is_folder ? ::access(path.c_str(), W_OK) == 0 : can_write(path), "writes " + path);
  const std::string moved = path + "-moved";
  note(path.ends_with("/.git") && ::rename(path.c_str(), moved.c_str()) == 0 &&
           ::rename(moved.c_str(), path.c_str()) == 0,
       "moves " + path);
}

void read_mounts() {
  std::istringstream table(content_of("/proc/self/mounts"));
  for (std::string skip, place, flags; table >> skip >> place >> skip >> flags >> skip >> skip;) {
    for (const char* flag : {"ro", "nosuid", "nodev"})
      note(("," + flags).find(std::string(",") + flag) == std::string::npos,
           place + " lacks " + flag);
  }
}

void read_status() {
  std::istringstream status(content_of("/proc/self/status"));
  for (std::string line; std::getline(status, line);) {
    for (const char* key : {"Uid", "Gid", "Groups", "Cap", "NoNewPrivs", "Seccomp:"})
      note(line.starts_with(key), line);
  }
}

void read_limits() {
  rlimit processes{};
  ::getrlimit(RLIMIT_NPROC, &processes);
  note(true, "processes " + std::to_string(processes.rlim_max));
  cpu_set_t cpus{};
  ::sched_getaffinity(0, sizeof cpus, &cpus);
  note(true, "CPUs " + std::to_string(CPU_COUNT(&cpus)));
  note(::sched_setaffinity(0, sizeof cpus, &cpus) == 0, "chooses its CPUs");
  struct statvfs tmp {};
  ::statvfs("/tmp", &tmp);
  note(true, "blocks in /tmp " + std::to_string(tmp.f_blocks));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  for (int fd = 3; fd < 256; ++fd) note(::fcntl(fd, F_GETFD) >= 0, "has a stray descriptor");
  for (int i = 2; i < argc; ++i) {
    const std::string word = argv[i];
    try_path(word.substr(0, word.rfind('=')), word.substr(word.rfind('=') + 1));
  }
  read_mounts();
  read_status();
  read_limits();
  note(has_marker("/proc/self/environ"), "reads the host's variables");
  note(has_marker("/proc/1/environ"), "reads init's memory");
  note(content_of("/proc/1/cmdline").find("--") != std::string::npos, "reads jail's options");
  note(::getsid(0) != 1, "is outside init's session");
  // This leads to the host's own mount, so only Landlock stands in the way.
  note(::isatty(STDIN_FILENO) == 0 && can_write("/proc/self/fd/0"), "writes its input");
  note(::syscall(SYS_keyctl, KEYCTL_GET_KEYRING_ID, KEY_SPEC_PROCESS_KEYRING, 1) >= 0, "has keys");
  note(::unshare(CLONE_NEWUSER) == 0, "makes namespaces");
  note(true, "end");
  const int out = std::string(argv[1]) == "-" ? STDOUT_FILENO : ::open(argv[1], O_WRONLY | O_TRUNC);
  return ::write(out, report.data(), report.size()) > 0 ? 0 : 1;
}
