#include "sandbox/monitor/arguments.h"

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

namespace jail::sandbox::monitor {
namespace {

using Kind = Write::Kind;

/// Takes the result of a call with an empty path. The kernel checks the other arguments first, so
/// ENOENT means that they are valid.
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

std::optional<Call> read_arguments(const Caller& caller, const Signature& signature) {
  ArgumentReader reader(caller, signature);
  for (const char letter : signature.layout) {
    if (!reader.take(letter)) return {};
  }
  return reader.finish();
}

}  // namespace jail::sandbox::monitor
