// The calls of writer.h that make, remove or rename a name.
#include <sys/socket.h>
#include <sys/un.h>

#include "sandbox/monitor/writer.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::sandbox::monitor {
namespace {

using Action = Verdict::Action;

/// The name as the caller wrote it. The kernel has rules of its own for a slash at the end.
std::string spelling_of(const Target& target) {
  return target.name + (target.ends_in_slash ? "/" : "");
}

/// Checks the permission first, so that the supervisor is not asked about a write that the kernel
/// would refuse.
void require_writable_folder(const Target& target) {
  if (target.is_watched() && target.path != target.area.root)
    require_access(target.folder.get(), ".", W_OK | X_OK);
}

/// True for a link or rename into or out of a watched folder, whose content the supervisor would
/// miss. It gets EXDEV, as it would between two mounts.
bool crosses_areas(const Target& source, const Target& target) {
  return (source.is_watched() || target.is_watched()) && source.area.root != target.area.root;
}

/// Fails with `error`, or with an errno that the kernel would give first.
[[noreturn]] void refuse_to_make(const Target& target, int error) {
  if (target.exists() || target.ends_in_slash) fail(target.exists() ? EEXIST : ENOENT);
  if (sys::stat_of(target.folder.get()).st_nlink == 0) fail(ENOENT);
  if (error != EXDEV) require_access(target.folder.get(), ".", W_OK | X_OK);
  fail(error);
}

sys::Fd copy_of(const sys::Fd& folder) { return owned(::fcntl(folder.get(), F_DUPFD_CLOEXEC, 0)); }

}  // namespace

void Writer::make(const Target& target, Write write, const SystemCall& system_call,
                  const Target* source) {
  if (!target.exists() && target.ends_in_slash && write.kind != Write::Kind::mkdir) fail(ENOENT);
  if (!target.exists()) require_writable_folder(target);
  const bool is_link = write.kind == Write::Kind::symlink || source != nullptr;
  Question question{.write = std::move(write), .collides = target.exists()};
  carry_out(question, consult(question, target, source, is_link), target, system_call);
}

void Writer::make_folder(const Target& target, uint32_t mode) {
  make(target, {Write::Kind::mkdir, target.path, "", 0, apply_umask(mode)},
       [&] { return ::mkdirat(target.folder.get(), target.name.c_str(), mode); });
  if (target.is_watched() && !target.exists()) areas_.note_new_folder(target.path);
}

void Writer::make_node(const Target& target) {
  const int folder = target.folder.get();
  if (call_.kind == Write::Kind::symlink) {
    const std::string& text = call_.source.path;
    return make(target, {call_.kind, target.path, text},
                [&] { return ::symlinkat(text.c_str(), folder, target.name.c_str()); });
  }
  refuse_setuid(call_.mode);
  if (S_ISCHR(call_.mode) || S_ISBLK(call_.mode)) refuse_to_make(target, EPERM);
  make(target, {call_.kind, target.path, "", 0, apply_umask(call_.mode)},
       [&] { return ::mknodat(folder, target.name.c_str(), call_.mode, 0); });
}

void Writer::bind(const Target& target) try {
  const sys::Fd socket = caller_.duplicate(call_.socket.value_or(-1));
  // getsockname(2) has to give the caller's own spelling, so the kernel resolves that again. All
  // that a change to the path could gain is a socket, which has no content.
  const sys::Fd start = target.passed_proc ? copy_of(target.folder) : caller_.open(AT_FDCWD);
  const std::string& path = target.passed_proc ? target.name : call_.target.path;
  sockaddr_un address{.sun_family = AF_UNIX};
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) +
                                           path.copy(address.sun_path, sizeof address.sun_path));
  if (!path.starts_with('/') && ::fchdir(start.get()) != 0) fail(errno);
  make(target, {call_.kind, target.path, "", 0, apply_umask(call_.mode)},
       [&] { return ::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size); });
} catch (const sys::Error& error) {
  fail(error.code() == EEXIST ? EADDRINUSE : error.code());
}

bool Writer::bind_if_watched() {
  bool is_watched = false;
  until_settled([&] {
    const Target target = find(call_.target);
    is_watched = target.is_watched() && !target.is_dot();
    if (is_watched) bind(target);
  });
  if (is_watched) reply_.finish(0);
  return is_watched;
}

void Writer::link(const Target& source, const Target& target) {
  if (!source.path.empty() && (source.is_outside() || crosses_areas(source, target)))
    refuse_to_make(target, EXDEV);
  if (source.is(S_IFDIR)) refuse_to_make(target, EPERM);
  // A file that has lost only the name by which it was opened may be guarded under another.
  if (source.path.empty() && source.info.stx_nlink != 0) refuse_to_make(target, ENOENT);
  const sys::Fd file = source.open();
  const auto system_call = [&] {
    return ::linkat(AT_FDCWD, sys::proc_path(file.get()).c_str(), target.folder.get(),
                    target.name.c_str(), AT_SYMLINK_FOLLOW);
  };
  make(target, {Write::Kind::link, target.path, source.path}, system_call, &source);
}

void Writer::remove(const Target& target, Write::Kind kind) {
  const bool wants_folder = kind == Write::Kind::rmdir;
  if (!target.exists()) fail(ENOENT);
  if (!wants_folder && target.ends_in_slash) fail(target.is(S_IFDIR) ? EISDIR : ENOTDIR);
  require_writable_folder(target);
  if (wants_folder != target.is(S_IFDIR)) fail(wants_folder ? ENOTDIR : EISDIR);
  if (target.is_watched() && target.path == target.area.root) fail(EBUSY);
  Question question{.write = {kind, target.path}};
  carry_out(question, consult(question, target, nullptr, wants_folder || target.is(S_IFLNK)),
            target, [&] {
              return ::unlinkat(target.folder.get(), target.name.c_str(),
                                wants_folder ? AT_REMOVEDIR : 0);
            });
  if (wants_folder) areas_.forget_unrecorded(target.path);
}

Target Writer::look_again(const Target& target) const {
  return classify(place_in(copy_of(target.folder), target.name));
}

// NOLINTBEGIN(misc-no-recursion): the depth is counted.
void Writer::rename(const Target& source, const Target& target, uint32_t flags, int depth) {
  const bool exchanges = flags == RENAME_EXCHANGE;
  const bool moves_folder = source.is(S_IFDIR) || (exchanges && target.is(S_IFDIR));
  if (areas_.holds_watched(source.path) || areas_.holds_watched(target.path)) fail(EBUSY);
  if (crosses_areas(source, target)) fail(EXDEV);
  if (!source.exists() || (exchanges && !target.exists())) fail(ENOENT);
  const auto system_call = [&] {
    return ::renameat2(source.folder.get(), spelling_of(source).c_str(), target.folder.get(),
                       spelling_of(target).c_str(), flags);
  };
  Question question{.write = {exchanges ? Write::Kind::exchange : Write::Kind::rename, target.path,
                              source.path, flags},
                    .collides = flags == RENAME_NOREPLACE && target.exists()};
  if (target.is_watched() && !question.collides) {
    if ((source.ends_in_slash && !source.is(S_IFDIR)) ||
        (target.ends_in_slash && !(exchanges ? target : source).is(S_IFDIR))) {
      if (sys::is_within(source.path, target.path) || sys::is_within(target.path, source.path))
        throw KernelRefuses();
      fail(ENOTDIR);
    }
    // The kernel leaves two names of one file as they are.
    if (target.exists() && is_same_file(source.info, target.info)) return;
    if (sys::is_within(target.path, source.path)) fail(EINVAL);
    if (sys::is_within(source.path, target.path)) fail(exchanges ? EINVAL : ENOTEMPTY);
    require_writable_folder(source);
    require_writable_folder(target);
    if (!exchanges && target.exists() && source.is(S_IFDIR) != target.is(S_IFDIR))
      fail(source.is(S_IFDIR) ? ENOTDIR : EISDIR);
  }
  const bool moves_symlink = source.is(S_IFLNK) || target.is(S_IFLNK);
  const Verdict verdict = consult(question, target, &source, moves_folder || moves_symlink);
  if (verdict.action == Action::piecewise) return rename_piecewise(source, target, depth);
  if (verdict.action == Action::copied)
    return until_settled([&] { remove(look_again(source), Write::Kind::unlink); });
  carry_out(question, verdict, target, system_call);
  if (moves_folder) areas_.forget_unrecorded("/");
}

void Writer::rename_piecewise(const Target& source, const Target& target, int depth) {
  constexpr int kMaxDepth = 200;
  if (depth > kMaxDepth) fail(EXDEV);
  if (target.exists()) until_settled([&] { remove(target, Write::Kind::rmdir); });
  until_settled([&] { make_folder(look_again(target), source.info.stx_mode | S_IRWXU); });
  const sys::Fd from = source.open();
  const sys::Fd to = look_again(target).open();
  for (const auto& entry : sys::list_directory(from.get())) {
    try {
      until_settled([&] {
        rename(classify(place_in(copy_of(from), entry.name)),
               classify(place_in(copy_of(to), entry.name)), 0, depth + 1);
      });
    } catch (const sys::Error& error) {
      if (error.code() != ENOENT) throw;  // The command has removed it, and that is held.
    }
  }
  until_settled([&] { remove(source, Write::Kind::rmdir); });
}
// NOLINTEND(misc-no-recursion)

}  // namespace jail::sandbox::monitor
