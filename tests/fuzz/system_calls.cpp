// The arguments of a command's system calls, and the write monitor's announcements of them. This
// process plays the caller. The calls are decoded, and never made.
#include <sys/mman.h>
#include <sys/syscall.h>

#include <array>
#include <climits>
#include <cstring>

#include "features/command_rules/read_exec.h"
#include "fuzz/fuzz.h"
#include "policy/syscalls.h"
#include "sandbox/monitor/announcements.h"
#include "sandbox/monitor/calls.h"
#include "sys/files.h"

namespace jail::fuzz::THIS_FILE {
namespace {

namespace monitor = sandbox::monitor;

/// Which arguments of a call are its paths, according to its man page; -1 for none.
struct Paths {
  const char* call;
  int target = -1;
  int source = -1;
};
constexpr auto kCalls = std::to_array<Paths>(
    {{"openat", 1},       {"openat2", 1},      {"bind"},         {"setxattrat", 1},
     {"execve"},          {"execveat"},        {"truncate", 0},  {"mkdirat", 1},
     {"mknodat", 1},      {"symlinkat", 2, 0}, {"linkat", 3, 1}, {"unlinkat", 1},
     {"renameat2", 3, 1}, {"fchmod"},          {"fchmodat2", 1}, {"setxattr", 0},
     {"fsetxattr"},       {"open", 0},         {"creat", 0},     {"rename", 1, 0}});

constexpr std::string_view kPointer = "@@@@@@";

/// The caller's memory, which ends at a page that cannot be read. In `input`, kPointer and two more
/// bytes stand for the address of that offset.
class Memory {
 public:
  explicit Memory(std::string_view input) {
    constexpr size_t kSize = 65536;  // A whole number of pages on any machine.
    static char* const end = [] {
      void* pages = ::mmap(nullptr, 2 * kSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      HOLDS(::mprotect(pages, kSize, PROT_READ | PROT_WRITE) == 0);
      return static_cast<char*>(pages) + kSize;
    }();
    input = input.substr(0, kSize);
    char* const start = end - input.size();
    bytes_ = {start, input.copy(start, input.size())};
    for (size_t at = 0; (at = input.find(kPointer, at)) < input.size() - 7; at += 8) {
      uint16_t offset = 0;
      std::memcpy(&offset, &input[at + kPointer.size()], sizeof offset);
      const char* const pointer = start + offset;
      std::memcpy(start + at, &pointer, sizeof pointer);
    }
  }

  std::string_view bytes() const { return bytes_; }
  /// What lies from `address` on. Empty if that is somewhere else.
  std::optional<std::string_view> from(uint64_t address) const {
    const uint64_t offset = address - reinterpret_cast<uint64_t>(bytes_.data());
    return offset < bytes_.size() ? std::optional(bytes_.substr(offset)) : std::nullopt;
  }
  /// `text` has been read as the C string at `address`.
  void check_text(uint64_t address, const std::string& text) const {
    HOLDS(!has(text, "\0"s));
    if (const auto rest = from(address)) HOLDS(rest->starts_with(text + '\0'));
  }

 private:
  std::string_view bytes_;
};

bool decodes_write(const sandbox::Notification& notice, const Paths& paths, const Memory& memory) {
  const auto decoded = attempt([&] { return monitor::decode(monitor::Caller(notice)); });
  if (!decoded) return false;
  if (notice.number() == SYS_openat) {
    const uint64_t flags = notice.argument(2);
    const bool writes = (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) != 0 && (flags & O_PATH) == 0;
    HOLDS(decoded->has_value() == writes);
    if (writes && (flags & O_NOFOLLOW) != 0) HOLDS(!(*decoded)->target.follows);
  }
  if (!*decoded) {
    HOLDS(has(paths.call, "open") || notice.number() == SYS_bind);
    return false;
  }
  const monitor::Call& call = **decoded;
  for (const auto& [path, index] :
       {std::pair(call.target.path, paths.target), std::pair(call.source.path, paths.source)}) {
    HOLDS(path.size() < PATH_MAX && !has(path, "\0"s));
    if (index >= 0) memory.check_text(notice.argument(index), path);
  }
  HOLDS(call.length >= 0 && call.mode <= UINT16_MAX);
  return true;
}

/// The rules must see every argument, whole.
bool reads_exec(const sandbox::Notification& notice, const Memory& memory) {
  const auto exec = attempt([&] { return command_rules::read_exec(notice, "").value(); });
  auto pointers = memory.from(notice.argument(notice.number() == SYS_execveat ? 2 : 1));
  if (!exec || !pointers) return false;
  const auto next = [&] {
    uint64_t address = 0;
    HOLDS(pointers->copy(reinterpret_cast<char*>(&address), sizeof address) == sizeof address);
    pointers->remove_prefix(sizeof address);
    return address;
  };
  for (const std::string& word : exec->argv) memory.check_text(next(), word);
  HOLDS(next() == 0);
  return true;
}

/// The writes that have succeeded, announced again.
std::string announced_in(const Pieces& pieces) {
  monitor::Announcements announcements;
  const monitor::Announcer announcer = announcements.announcer();
  std::string again;
  for (const std::string_view piece : pieces) {
    sys::write_all(announcer.pipe.get(), piece, "the pipe");
    announcements.read([&](const monitor::Write& write) {
      again += static_cast<char>(write.kind) + write.path + '\0' + write.source + '\0' + 'y';
    });
  }
  return again;
}

bool reads_announcements(std::string_view input) {
  const std::string whole = announced_in({input});
  HOLDS(whole == announced_in(pieces_of(input)) && whole == announced_in({whole}));
  return !whole.empty();
}

/// The first byte picks a call. The rest is the caller's memory, which starts with the six
/// arguments. If the byte picks none, the rest comes through the pipe of announcements.
bool system_calls(std::string_view input) {
  if (input.empty()) return false;
  const size_t choice = static_cast<uint8_t>(input[0]) % (kCalls.size() + 1);
  input.remove_prefix(1);
  if (choice == kCalls.size()) return reads_announcements(input.substr(0, 16384));

  const Paths& paths = kCalls[choice];
  seccomp_notif raw{.pid = static_cast<uint32_t>(::getpid())};
  raw.data.nr = policy::syscall_number(paths.call).value_or(-1);
  if (raw.data.nr < 0 || input.size() < sizeof raw.data.args) return false;
  const Memory memory(input);
  std::memcpy(raw.data.args, memory.bytes().data(), sizeof raw.data.args);
  const sandbox::Notification notice(raw);
  return has(paths.call, "exec") ? reads_exec(notice, memory)
                                 : decodes_write(notice, paths, memory);
}

std::string word(uint64_t value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }
/// Points at an offset in what follows the arguments.
std::string pointer(uint16_t offset) {
  return std::string(kPointer) + word(48 + offset).substr(0, 2);
}

std::string seed(char choice, std::string arguments, const std::string& rest) {
  arguments.resize(48);
  return choice + arguments + rest;
}

const Target kSystemCalls(
    "system_calls", system_calls,
    {seed(0, word(3) + pointer(0) + word(O_WRONLY | O_CREAT) + word(0644), "a/b\0"s),
     seed(1, word(3) + pointer(24) + pointer(0) + word(24),
          word(O_RDWR) + word(0) + word(8) + "a\0"s),
     seed(2, word(3) + pointer(0) + word(5), "\x01\0a/b"s),
     seed(3, word(3) + pointer(16) + word(0) + pointer(16) + pointer(0) + word(16),
          pointer(16) + word(4) + "user.a\0"s),
     seed(4, pointer(24) + pointer(0), pointer(24) + pointer(27) + word(0) + "rm\0-r\0"s),
     seed(10, word(3) + pointer(1) + word(4) + pointer(0) + word(AT_EMPTY_PATH), "a\0"s),
     seed(12, word(3) + pointer(0) + word(4) + pointer(2) + word(2), "a\0b\0"s),
     "\x14\x08/a\0/b\0y\0/c\0\0n"s});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
