#include "features/system_layer/copy_up.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <climits>
#include <cstdio>

#include "features/system_layer/copy.h"
#include "policy/syscalls.h"
#include "sandbox/seccomp_reply.h"
#include "sandbox/seccomp_rules.h"
#include "sys/files.h"
#include "sys/hash.h"
#include "sys/path.h"
#include "sys/resolve.h"
#include "terminal/messages.h"

namespace jail::system_layer {
namespace {

struct FileCall {
  enum class Kind { open, change, link, rename };
  const char* name;
  Kind kind;
  bool is_at;  ///< A directory descriptor precedes each path.
};
constexpr FileCall kFileCalls[] = {
    {"openat", FileCall::Kind::open, true},      {"open", FileCall::Kind::open, false},
    {"rename", FileCall::Kind::rename, false},   {"renameat", FileCall::Kind::rename, true},
    {"renameat2", FileCall::Kind::rename, true}, {"link", FileCall::Kind::link, false},
    {"linkat", FileCall::Kind::link, true},      {"creat", FileCall::Kind::change, false},
    {"truncate", FileCall::Kind::change, false}, {"chmod", FileCall::Kind::change, false},
    {"fchmodat", FileCall::Kind::change, true},  {"fchmodat2", FileCall::Kind::change, true},
};

const FileCall& call_numbered(int number) {
  static const auto kByNumber = [] {
    std::map<int, const FileCall*> calls;
    for (const FileCall& call : kFileCalls)
      calls[policy::syscall_number(call.name).value_or(-1)] = &call;
    return calls;
  }();
  return *kByNumber.at(number);
}

/// The call's first or second path, made absolute; "" if it cannot be read.
std::string path_in(const sandbox::Notification& call, const FileCall& form, size_t which) {
  const size_t index = form.is_at ? 2 * which + 1 : which;
  std::string path = call.text(call.argument(index), PATH_MAX).value_or("");
  if (path.empty() || path.starts_with('/')) return path;
  const int folder = form.is_at ? static_cast<int>(call.argument(index - 1)) : AT_FDCWD;
  return sys::join_path(call.path_of(folder), path);
}

sys::Fd open_parent(const std::string& path) {
  return sys::own(::open(sys::parent_of(path).c_str(), O_PATH | O_CLOEXEC), "open", path);
}

bool is_mounted_on(const std::string& path) {
  struct statx info {};
  return ::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, 0, &info) == 0 &&
         (info.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

void copy_up(const std::string& path, bool follows) {
  struct stat info {};
  if (::fstatat(AT_FDCWD, path.c_str(), &info, follows ? 0 : AT_SYMLINK_NOFOLLOW) != 0) return;
  if ((info.st_uid == 0 && info.st_gid == 0) || !(S_ISREG(info.st_mode) || S_ISLNK(info.st_mode)))
    return;
  const std::string real = follows ? sys::resolve(path).real : path;
  if (is_mounted_on(real)) return;
  const sys::Fd folder = open_parent(real);
  const std::string name = sys::name_of(real);
  const std::string copy = ".jail-" + sys::random_hex(6);
  try {
    copy_entry(folder.get(), name, info, folder.get(), copy);
    sys::check(::renameat(folder.get(), copy.c_str(), folder.get(), name.c_str()), "copy", path);
  } catch (const sys::Error&) {
    ::unlinkat(folder.get(), copy.c_str(), 0);
    throw;
  }
}

/// The kernel refuses to rename over a mount, so this emulates that. Root's account files are
/// written in place. dpkg's new version of a file that is mounted from your machine is dropped.
bool rename_over_mount(const std::string& from, const std::string& to, int errors) {
  if (!is_mounted_on(to)) return false;
  if (from == to + ".dpkg-new") {
    const std::string text = terminal::compose(terminal::Tone::notice, to + " stays as it was");
    std::ignore = ::write(errors, text.data(), text.size());
  } else {
    const auto content = sys::read_file_at(open_parent(from).get(), sys::name_of(from));
    const sys::Fd file(content ? ::open(to.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC) : -1);
    if (!file) return false;
    sys::write_all(file.get(), *content, to);
  }
  return ::unlink(from.c_str()) == 0;
}

/// Returns true if it has done the call's work.
bool prepare_call(const sandbox::Notification& call, int errors) {
  using Kind = FileCall::Kind;
  const FileCall& form = call_numbered(call.number());
  const std::string path = path_in(call, form, 0);
  if (!path.starts_with('/')) return false;
  if (form.kind == Kind::rename && rename_over_mount(path, path_in(call, form, 1), errors))
    return true;
  // dpkg cannot link to a mounted file as its backup, so it gets an empty one.
  if (form.kind == Kind::link && is_mounted_on(path) &&
      path_in(call, form, 1) == path + ".dpkg-tmp")
    return ::mknod((path + ".dpkg-tmp").c_str(), S_IFREG | 0600, 0) == 0;
  copy_up(path, form.kind == Kind::open || form.kind == Kind::change);
  return false;
}

}  // namespace

sandbox::Filter copy_up_filter() {
  sandbox::SeccompRules rules;
  for (const FileCall& call : kFileCalls) {
    if (call.kind == FileCall::Kind::open) {
      const uint32_t flags = call.is_at ? 2 : 1;
      rules.add(call.name, SECCOMP_RET_ALLOW, {{flags, O_RDONLY, O_ACCMODE}});
      rules.add(call.name, SECCOMP_RET_ALLOW, {sandbox::with_bits(flags, O_CREAT | O_EXCL)});
    }
    rules.add(call.name, SECCOMP_RET_USER_NOTIF);
  }
  return rules.finish();
}

void answer_root_call(int listener, int errors) {
  seccomp_notif notice{};
  if (::ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0) return;
  const sandbox::Reply reply(listener, notice.id);
  try {
    if (prepare_call(sandbox::Notification(notice), errors)) return reply.finish(0);
  } catch (const sys::Error& error) {
    if (error.code() == ENOSPC || error.code() == EDQUOT) return reply.finish(error.code());
  }
  reply.continue_call();
}

}  // namespace jail::system_layer
