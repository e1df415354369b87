// The calls of writer.h that change a file's mode: chmod(2), and setxattr(2), which sets ACLs.
#include <sys/xattr.h>

#include "sandbox/monitor/writer.h"
#include "sys/files.h"

namespace jail::sandbox::monitor {

void Writer::change_mode(const Target& target) {
  if (!target.exists()) fail(ENOENT);
  const bool has_descriptor = call_.target.is_empty && call_.target.folder != AT_FDCWD;
  const int flags = has_descriptor ? caller_.flags_of(call_.target.folder) : 0;
  if (call_.target.needs_open_file && (flags & O_PATH) != 0) fail(EBADF);
  // The command can have a file open for writing only if that is not guarded, or is a standard
  // stream that the user has redirected.
  const bool is_callers = (flags & O_ACCMODE) != O_RDONLY ||
                          (target.nameless && (target.info.stx_nlink == 0 || target.is(S_IFIFO) ||
                                               target.is(S_IFSOCK)));
  if (target.is_outside() && !is_callers) return leave_to_kernel(target);
  if (!target.is(S_IFDIR)) refuse_setuid(call_.mode & ~target.info.stx_mode);

  const sys::Fd file = target.open();
  const std::string path = sys::proc_path(file.get());
  if (::access(path.c_str(), W_OK) != 0 && errno == EROFS) fail(EROFS);
  if (target.is(S_IFLNK) && !call_.attribute) fail(EOPNOTSUPP);
  const auto system_call = [&] {
    if (!call_.attribute) return ::chmod(path.c_str(), call_.mode);
    const auto& [name, value] = *call_.attribute;
    return ::setxattr(path.c_str(), name.c_str(), value.data(), value.size(),
                      static_cast<int>(call_.flags));
  };
  // NFS and some other filesystems have ACLs of their own, which are all in this namespace.
  Question question{.write = {Write::Kind::chmod, target.path, "", 0, call_.mode & ALLPERMS},
                    .sets_acl = call_.attribute && call_.attribute->first.starts_with("system.")};
  const bool changes_mode = call_.attribute
                                ? question.sets_acl
                                : question.write.mode != (target.info.stx_mode & ALLPERMS);
  const bool is_shared = target.is(S_IFDIR) || target.info.stx_nlink > 1;
  carry_out(question, changes_mode ? consult(question, target, nullptr, is_shared) : Verdict(),
            target, system_call);
}

}  // namespace jail::sandbox::monitor
