// The calls of writer.h that open a file for writing, and truncate(2).
#include <linux/openat2.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <csignal>

#include "sandbox/monitor/fifo.h"
#include "sandbox/monitor/writer.h"
#include "sys/files.h"

namespace jail::sandbox::monitor {
namespace {

constexpr uint32_t kExclusive = O_CREAT | O_EXCL;

/// Unlike O_NOFOLLOW, RESOLVE_NO_SYMLINKS leaves no trace in the descriptor's flags.
long open_entry(const Place& place, uint32_t flags, uint32_t mode) {
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  if (place.nameless) {
    const auto kept = static_cast<int>(flags & ~static_cast<uint32_t>(O_NOFOLLOW));
    return ::open(sys::proc_path(place.nameless.get()).c_str(), kept | O_CLOEXEC, mode);
  }
  const open_how how{flags | O_CLOEXEC, creates ? mode & ALLPERMS : 0, RESOLVE_NO_SYMLINKS};
  return ::syscall(SYS_openat2, place.folder.get(), place.name.c_str(), &how, sizeof how);
}

/// Fails as open(2) does for a file that exists and has the wrong type.
void require_openable(const Place& place, uint32_t flags) {
  if (place.is(S_IFDIR)) fail(EISDIR);
  if ((flags & O_DIRECTORY) != 0) fail(ENOTDIR);
  if (place.is(S_IFLNK)) fail(ELOOP);
  if (place.is(S_IFSOCK)) owned(open_entry(place, flags & ~kExclusive, 0));  // EACCES or ENXIO.
}

}  // namespace

void Writer::open() {
  const bool truncates = call_.kind == Write::Kind::truncate;
  const uint32_t flags = truncates ? O_WRONLY : call_.flags;
  const bool is_temporary = (flags & O_TMPFILE) == O_TMPFILE;
  // Otherwise the call would fail only after it has made or emptied the file.
  if ((flags & (O_CREAT | O_TRUNC)) != 0 && !caller_.has_free_descriptor()) fail(EMFILE);
  const Target target = find(call_.target);
  if (!target.exists() && (flags & O_CREAT) == 0) fail(ENOENT);
  const bool collides = target.exists() && (flags & kExclusive) == kExclusive;
  if (truncates && !target.is(S_IFREG)) fail(target.is(S_IFDIR) ? EISDIR : EINVAL);
  if (is_temporary && !target.is(S_IFDIR)) fail(ENOTDIR);
  if (target.exists() && !collides && !is_temporary) require_openable(target, flags);

  // A file without any name, such as a memfd, is nothing of the user's.
  const bool is_unlinked = target.nameless && target.info.stx_nlink == 0;
  if (is_unlinked && collides) fail(EEXIST);
  if ((target.is_outside() && !is_unlinked) || target.is(S_IFCHR) || target.is(S_IFBLK)) {
    leave_to_kernel(target);
  } else if (is_temporary) {
    open_temporary(target);
  } else if (target.is(S_IFIFO) && !collides) {
    open_fifo(target.open(), flags & ~(kExclusive | O_NOFOLLOW), caller_.thread(), reply_);
  } else {
    sys::Fd file = open_regular(target, flags);
    truncates ? truncate(std::move(file))
              : hand_over(std::move(file), call_.mode | target.info.stx_mode);
  }
}

void Writer::open_temporary(const Target& folder) {
  refuse_setuid(call_.mode);
  apply_umask(call_.mode);
  hand_over(owned(open_entry(folder, call_.flags, call_.mode)), call_.mode);
}

sys::Fd Writer::open_regular(const Target& target, uint32_t flags) {
  Question question{.write = {Write::Kind::open, target.path, "", flags},
                    .collides = target.exists() && (flags & kExclusive) == kExclusive};
  const bool only_reads = target.exists() && (flags & (O_ACCMODE | O_TRUNC)) == O_RDONLY;
  if (!target.exists() || question.collides) question.write.mode = apply_umask(call_.mode);
  if (!target.exists()) refuse_setuid(call_.mode);
  const char* written = target.exists() ? target.name.c_str() : ".";
  if (target.is_watched() && target.folder && !question.collides && !only_reads &&
      ::faccessat(target.folder.get(), written, W_OK, AT_EACCESS) != 0) {
    if (errno != ENOENT || !target.exists()) fail(errno);
    throw PathChanged();
  }
  was_asked_ = false;
  Verdict verdict = only_reads && !question.collides
                        ? Verdict()
                        : consult(question, target, nullptr, target.info.stx_nlink > 1);
  if (verdict.action == Verdict::Action::opened) return std::move(verdict.file);
  try {
    // With these flags the open fails if the file has appeared or gone since the supervisor was
    // told of it.
    const uint32_t exact = target.exists() ? flags & ~kExclusive : flags | O_EXCL;
    return owned(carry_out(question, verdict, target,
                           [&] { return open_entry(target, exact, call_.mode); }));
  } catch (const sys::Error& error) {
    const bool has_changed =
        target.exists() ? error.code() == ENOENT || error.code() == ELOOP : error.code() == EEXIST;
    if (!has_changed) throw;
    throw PathChanged();
  }
}

void Writer::truncate(sys::Fd file) const {
  if (call_.length > sys::stat_of(file.get()).st_size &&
      static_cast<rlim_t>(call_.length) > caller_.limit(RLIMIT_FSIZE)) {
    ::syscall(SYS_tgkill, caller_.process(), caller_.thread(), SIGXFSZ);
    fail(EFBIG);
  }
  if (::ftruncate(file.get(), call_.length) != 0) fail(errno);
  file.reset();
  reply_.finish(0);
}

void Writer::hand_over(sys::Fd file, uint32_t mode) const {
  const bool close_on_exec = (call_.flags & O_CLOEXEC) != 0;
  if ((mode & (S_IXUSR | S_IXGRP | S_IXOTH)) == 0)
    return reply_.finish_with(file.get(), close_on_exec);
  // While this copy is open, executing the file gives ETXTBSY. So it is closed before the caller
  // goes on.
  const int number = reply_.give(file.get(), close_on_exec);
  if (number < 0) fail(errno);
  file.reset();
  reply_.finish(0, number);
}

}  // namespace jail::sandbox::monitor
