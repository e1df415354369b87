#include "sys/resolve.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "sys/faults.h"
#include "sys/files.h"
#include "sys/path.h"
#include "sys/text.h"

namespace jail::sys {
namespace {

constexpr size_t kMaxLinks = 40;  // The kernel's own limit.

Resolved::Kind kind_of(mode_t mode) {
  if (S_ISDIR(mode)) return Resolved::Kind::directory;
  if (S_ISREG(mode)) return Resolved::Kind::file;
  return S_ISSOCK(mode) ? Resolved::Kind::socket : Resolved::Kind::other;
}

void push_parts(Strings& stack, const std::string& path) {
  const Strings parts = split(path, '/');
  stack.insert(stack.end(), parts.rbegin(), parts.rend());
}

/// The fast path: most paths have no symlink in them, which one openat2 call can tell.
std::optional<Resolved> resolve_plain(const std::string& path) {
  if (path.size() < 2 || path[0] != '/' || path.back() == '/' || path.ends_with("/.")) return {};
  for (const char* odd : {"//", "/./", "/.."}) {
    if (path.find(odd) != std::string::npos) return {};
  }
  const Fd handle = try_open(AT_FDCWD, path, O_PATH);
  if (handle) return Resolved{.real = path, .kind = kind_of(stat_of(handle.get()).st_mode)};
  if (errno != ENOENT) return {};
  return Resolved{.real = path, .kind = Resolved::Kind::missing, .error = ENOENT};
}

/// Enters all the folders that are left in one step, if none of them is a symlink.
void skip_plain_folders(Strings& rest, Resolved& so_far) {
  constexpr size_t kWorthACall = 3;
  if (rest.size() <= kWorthACall || contains(rest, "..") || contains(rest, ".")) return;
  std::string folder = so_far.real;
  for (size_t i = rest.size() - 1; i > 0; --i) folder = join_path(folder, rest[i]);
  if (!try_open(AT_FDCWD, folder, O_PATH | O_DIRECTORY)) return;
  so_far.real = std::move(folder);
  rest.resize(1);
}

}  // namespace

Resolved resolve(const std::string& absolute_path) {
  if (auto plain = resolve_plain(absolute_path)) return std::move(*plain);
  Resolved result{.real = "/", .kind = Resolved::Kind::directory};
  Strings rest;
  push_parts(rest, absolute_path);
  skip_plain_folders(rest, result);
  while (!rest.empty()) {
    const std::string part = std::move(rest.back());
    rest.pop_back();
    if (part == ".") continue;
    const std::string next = part == ".." ? parent_of(result.real) : join_path(result.real, part);
    struct stat info {};
    if (!result.exists()) {
      result.real = next;
    } else if (::lstat(next.c_str(), &info) != 0 || result.links.size() > kMaxLinks) {
      result.error = result.links.size() > kMaxLinks ? ELOOP : errno;
      if (result.error != ELOOP) throw_if_fault("inspect", next);
      result.kind = Resolved::Kind::missing;
      result.real = next;
    } else if (S_ISLNK(info.st_mode)) {
      const std::string target = read_link(AT_FDCWD, next);
      result.links.push_back({next, target});
      if (target.starts_with('/')) result.real = "/";
      push_parts(rest, target);
      if (result.links.size() <= kMaxLinks) skip_plain_folders(rest, result);
    } else {
      result.real = next;
      result.kind = kind_of(info.st_mode);
    }
  }
  return result;
}

}  // namespace jail::sys
