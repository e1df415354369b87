// Every allowed call that can change a file is in one of three classes.
//
// Monitored: those in kCalls.
// Refused: those in add_refusals().
// Harmless: writes through a descriptor, which only the monitor can have opened (write, ftruncate,
// fallocate, mmap, FICLONE); the times (utimensat); the owner, which cannot be given away without
// a capability (chown); and removexattr, which leaves the mode as it is.
#include "sandbox/monitor/calls.h"

#include <linux/limits.h>
#include <linux/openat2.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "policy/syscalls.h"
#include "sandbox/landlock.h"

namespace jail::sandbox::monitor {
namespace {

using Kind = Write::Kind;
constexpr uint32_t kWriteFlags = O_ACCMODE | O_CREAT | O_TRUNC;

/// `layout` has a letter for each argument:
///   d p  the folder and path of the target     D P  those of the source
///   f    a descriptor of the target itself     m    the mode
///   o    the flags of open(2)                  h    struct open_how and its size
///   a    AT_ flags                             r    the flags of renameat2(2)
///   l    a length                              b    a socket, its address and the address's size
///   x    an attribute's name, value, size and flags
///   X    an attribute's name, struct xattr_args and its size
struct Signature {
  const char* name;
  Kind kind;
  std::string_view layout;
  bool follows = false;
  uint32_t flags = 0;
};

constexpr Signature kCalls[] = {
    {"openat", Kind::open, "dpom"},
    {"open", Kind::open, "pom"},
    {"creat", Kind::open, "pm", true, O_CREAT | O_WRONLY | O_TRUNC},
    {"openat2", Kind::open, "dph"},
    {"truncate", Kind::truncate, "pl", true},
    {"mkdir", Kind::mkdir, "pm"},
    {"mkdirat", Kind::mkdir, "dpm"},
    {"mknod", Kind::mknod, "pm"},
    {"mknodat", Kind::mknod, "dpm"},
    {"bind", Kind::mknod, "b"},
    {"symlink", Kind::symlink, "Pp"},
    {"symlinkat", Kind::symlink, "Pdp"},
    {"link", Kind::link, "Pp"},
    {"linkat", Kind::link, "DPdpa"},
    {"unlink", Kind::unlink, "p"},
    {"unlinkat", Kind::unlink, "dpa"},
    {"rmdir", Kind::rmdir, "p"},
    {"rename", Kind::rename, "Pp"},
    {"renameat", Kind::rename, "DPdp"},
    {"renameat2", Kind::rename, "DPdpr"},
    {"chmod", Kind::chmod, "pm", true},
    {"fchmod", Kind::chmod, "fm"},
    {"fchmodat", Kind::chmod, "dpm", true},
    {"fchmodat2", Kind::chmod, "dpma", true},
    {"setxattr", Kind::chmod, "px", true},
    {"lsetxattr", Kind::chmod, "px"},
    {"fsetxattr", Kind::chmod, "fx"},
    {"setxattrat", Kind::chmod, "dpaX", true},
};

const Signature* signature_of(int number) {
  static const auto by_number = [] {
    std::map<int, const Signature*> all;
    for (const Signature& call : kCalls)
      all[policy::syscall_number(call.name).value_or(-1)] = &call;
    return all;
  }();
  const auto found = by_number.find(number);
  return found == by_number.end() ? nullptr : found->second;
}

bool landlock_guards_truncate() {
  static const bool guards = landlock_abi() >= kAbiGuardsTruncate;
  return guards;
}

/// Takes the result of a call with an empty path, by which the kernel has judged the other
/// arguments.
void require_valid(long result) {
  if (result < 0 && errno != ENOENT) fail(errno);
}

/// Reads the arguments of one call, in the order of its Signature.
class ArgumentReader {
 public:
  ArgumentReader(const Caller& caller, const Signature& signature)
      : caller_(caller), call_{.kind = signature.kind, .flags = signature.flags} {
    call_.target.follows = signature.follows;
  }

  /// False if the call turns out to write no file.
  bool take(char letter) {
    const uint64_t value = next();
    switch (letter) {
      case 'd':
        call_.target.folder = static_cast<int>(value);
        break;
      case 'D':
        call_.source.folder = static_cast<int>(value);
        break;
      case 'p':
        paths_.emplace_back(&call_.target, value);
        break;
      case 'P':
        paths_.emplace_back(&call_.source, value);
        break;
      case 'f':
        take_descriptor(static_cast<int>(value));
        break;
      case 'm':
        call_.mode = static_cast<uint16_t>(value);
        break;
      case 'l':
        call_.length = static_cast<int64_t>(value);
        break;
      case 'a':
        take_at_flags(static_cast<uint32_t>(value));
        break;
      case 'r':
        take_rename_flags(static_cast<uint32_t>(value));
        break;
      case 'x':
        take_attribute(value);
        break;
      case 'X':
        take_attribute_struct(value);
        break;
      case 'o':
        return take_open_flags(static_cast<uint32_t>(value));
      case 'h':
        return take_open_how(value);
      default:
        return take_address(static_cast<int>(value));
    }
    return true;
  }

  Call finish() {
    check_mode_and_length();
    for (const auto& [path, address] : paths_) {
      const bool may_be_empty = path == may_be_empty_;
      if (address != 0 || !may_be_empty) path->path = caller_.text(address, PATH_MAX, ENAMETOOLONG);
      path->is_empty = may_be_empty && path->path.empty();
    }
    if (call_.kind == Kind::symlink && call_.source.path.empty()) fail(ENOENT);
    return std::move(call_);
  }

 private:
  uint64_t next() { return caller_.notification().argument(index_++); }

  /// The kernel does this before it looks at a path.
  void check_mode_and_length() const {
    if (call_.length < 0) fail(EINVAL);
    if (call_.kind != Kind::mknod) return;
    if (S_ISDIR(call_.mode)) fail(EPERM);
    constexpr std::array<mode_t, 6> kTypes = {0, S_IFREG, S_IFIFO, S_IFSOCK, S_IFCHR, S_IFBLK};
    if (std::ranges::find(kTypes, call_.mode & S_IFMT) == kTypes.end()) fail(EINVAL);
  }

  void take_descriptor(int descriptor) {
    if (descriptor < 0) fail(EBADF);
    call_.target = {.folder = descriptor, .is_empty = true, .needs_open_file = true};
  }

  void take_at_flags(uint32_t flags) {
    const auto has = [&](uint32_t flag) {
      return (std::exchange(flags, flags & ~flag) & flag) != 0;
    };
    if (call_.kind == Kind::unlink) {
      if (has(AT_REMOVEDIR)) call_.kind = Kind::rmdir;
    } else {
      PathAt& path = call_.kind == Kind::link ? call_.source : call_.target;
      path.follows = call_.kind == Kind::link ? has(AT_SYMLINK_FOLLOW) : !has(AT_SYMLINK_NOFOLLOW);
      if (has(AT_EMPTY_PATH)) may_be_empty_ = &path;
    }
    if (flags != 0) fail(EINVAL);
  }

  void take_rename_flags(uint32_t flags) {
    if (flags != 0 && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE) fail(EINVAL);
    if (flags == RENAME_EXCHANGE) call_.kind = Kind::exchange;
    call_.flags = flags;
  }

  bool take_open_flags(uint32_t flags) {
    constexpr uint32_t kKnownFlags = 037777703;  // open(2) ignores the others.
    call_.flags = flags & kKnownFlags;
    call_.target.follows =
        (flags & O_NOFOLLOW) == 0 && (flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL);
    if ((flags & kWriteFlags) == 0 || (flags & O_PATH) != 0) return false;
    if ((flags & O_TMPFILE) == 0) return true;
    require_valid(::openat(-1, "", static_cast<int>(call_.flags), 0));
    // Before Linux 6.4, O_CREAT | O_DIRECTORY made a regular file.
    if ((flags & O_CREAT) != 0) fail(EINVAL);
    return true;
  }

  bool take_open_how(uint64_t address) {
    open_how how{};
    take_struct(address, &how, sizeof how);
    if (!take_open_flags(static_cast<uint32_t>(how.flags))) return false;
    if (how.flags != call_.flags) fail(EINVAL);
    require_valid(::syscall(SYS_openat2, -1, "", &how, sizeof how));
    call_.mode = static_cast<uint32_t>(how.mode);
    call_.resolve = how.resolve;
    return true;
  }

  /// A struct that later kernels may extend. Its size is the next argument.
  void take_struct(uint64_t address, void* into, size_t known) {
    constexpr size_t kMaxSize = 4096;
    const uint64_t size = next();
    if (size < known || size > kMaxSize) fail(size < known ? EINVAL : E2BIG);
    const std::string bytes = caller_.bytes(address, size);
    if (bytes.find_first_not_of('\0', known) != std::string::npos) fail(E2BIG);
    std::memcpy(into, bytes.data(), known);
  }

  void set_attribute(uint64_t name, uint64_t value, uint64_t size, uint64_t flags) {
    if (size > XATTR_SIZE_MAX) fail(E2BIG);
    call_.attribute.emplace(caller_.text(name, XATTR_NAME_MAX + 1, ERANGE),
                            caller_.bytes(value, size));
    call_.flags = static_cast<uint32_t>(flags);
    require_valid(::setxattr("", call_.attribute->first.c_str(), "", 0, static_cast<int>(flags)));
  }

  void take_attribute(uint64_t name) {
    const uint64_t value = next();
    const uint64_t size = next();
    set_attribute(name, value, size, next());
  }

  void take_attribute_struct(uint64_t name) {
    struct {
      uint64_t value;
      uint32_t size;
      uint32_t flags;
    } arguments{};
    take_struct(next(), &arguments, sizeof arguments);
    set_attribute(name, arguments.value, arguments.size, arguments.flags);
  }

  bool take_address(int socket) {
    constexpr size_t kPathStart = offsetof(sockaddr_un, sun_path);
    const uint64_t pointer = next();
    const auto size = static_cast<uint32_t>(next());
    if (size <= kPathStart || size > sizeof(sockaddr_un)) return false;
    const std::string bytes = caller_.bytes(pointer, size);
    sa_family_t family = 0;
    std::memcpy(&family, bytes.data(), sizeof family);
    call_.target.path = bytes.substr(kPathStart, bytes.find('\0', kPathStart) - kPathStart);
    call_.socket = socket;
    call_.mode = S_IFSOCK | ACCESSPERMS;
    return family == AF_UNIX && !call_.target.path.empty();
  }

  const Caller& caller_;
  Call call_;
  size_t index_ = 0;
  std::vector<std::pair<PathAt*, uint64_t>> paths_;
  const PathAt* may_be_empty_ = nullptr;
};

}  // namespace

void add_refusals(SeccompRules& rules) {
  // The monitor's writes would escape a ruleset that a program inside has set for itself. So such
  // a program is told, as by a kernel without Landlock, that it cannot have one.
  for (const char* call : {"landlock_create_ruleset", "landlock_restrict_self"})
    rules.add(call, fail_with(EOPNOTSUPP));
  // Its flags could be changed to O_RDONLY | O_TRUNC after the monitor has read them.
  if (!landlock_guards_truncate()) rules.add("openat2", fail_with(ENOSYS));
  // Btrfs makes and removes subvolumes and snapshots by ioctl, which Landlock does not see.
  for (const uint32_t request : {0x9401, 0x940e, 0x940f, 0x9417, 0x9418, 0x943f})
    rules.add("ioctl", fail_with(EPERM), {{1, request, 0xffff}});
}

void add_write_rules(SeccompRules& rules, bool binds) {
  for (const Signature& call : kCalls) {
    if (const size_t at = call.layout.find('o'); at != std::string_view::npos) {
      const auto flags = static_cast<uint32_t>(at);
      rules.add(call.name, SECCOMP_RET_ALLOW, {{flags, 0, kWriteFlags}});
      rules.add(call.name, SECCOMP_RET_ALLOW, {with_bits(flags, O_PATH)});
    }
    if (binds || call.layout != "b") rules.add(call.name, SECCOMP_RET_USER_NOTIF);
  }
}

bool is_write_call(int number) { return signature_of(number) != nullptr; }

bool is_safe_to_continue(const Notification& notification) {
  const Signature& call = *signature_of(notification.number());
  if (call.kind == Kind::chmod) return false;
  if (landlock_guards_truncate()) return true;
  const size_t at = call.layout.find('o');
  if (at == std::string_view::npos) return call.kind != Kind::truncate;
  const uint64_t flags = notification.argument(at);
  return (flags & O_TRUNC) == 0 || (flags & O_ACCMODE) == O_WRONLY || (flags & O_ACCMODE) == O_RDWR;
}

std::optional<Call> decode(const Caller& caller) {
  const Signature& signature = *signature_of(caller.notification().number());
  ArgumentReader reader(caller, signature);
  for (const char letter : signature.layout) {
    if (!reader.take(letter)) return {};
  }
  return reader.finish();
}

}  // namespace jail::sandbox::monitor
