#include "sandbox/monitor/writer.h"

#include <sys/statvfs.h>

#include "sys/files.h"

namespace jail::sandbox::monitor {
namespace {

Entry entry_of(const Target& target) {
  return {target.info.stx_mode, (target.info.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0,
          !target.is(S_IFDIR) && target.info.stx_nlink > 1};
}

/// Empty if it cannot be read, or is neither a regular file nor a symlink.
sys::Fd content_of(const Target& source) {
  if (source.is(S_IFLNK)) return source.open();
  if (!source.is(S_IFREG)) return {};
  return sys::Fd(
      ::open(sys::proc_path(source.open().get()).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

/// True if the supervisor, to look at what a write has left, may have to change a folder's mode.
bool may_need_permission(const Question& question) {
  const auto is_unsearchable = [](const std::string& path) {
    return ::faccessat(AT_FDCWD, (path + "/.").c_str(), F_OK, AT_EACCESS) != 0 && errno == EACCES;
  };
  const Write& write = question.write;
  // It looks at a file's other names too, wherever they are.
  if (write.kind == Write::Kind::chmod && question.target.has_other_names) return true;
  if (write.kind == Write::Kind::link &&
      (question.source.has_other_names || is_unsearchable(write.source))) {
    return true;
  }
  return is_unsearchable(write.path);
}

}  // namespace

void require_access(int folder, const std::string& name, int rights) {
  if (::faccessat(folder, name.c_str(), rights, AT_EACCESS) != 0) fail(errno);
}

void refuse_setuid(uint32_t mode) {
  if ((mode & (S_ISUID | S_ISGID)) != 0) fail(EPERM);
}

void Writer::until_settled(const std::function<void()>& write) {
  constexpr int kMaxAttempts = 100;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    try {
      return write();
    } catch (const PathChanged&) {
      continue;
    }
  }
  fail(EAGAIN);
}

void Writer::run() {
  const bool opens = call_.kind == Write::Kind::open || call_.kind == Write::Kind::truncate;
  try {
    until_settled([&] { opens ? open() : change_name(); });
  } catch (const KernelRefuses&) {
    reply_.continue_call();
  } catch (const sys::Error& error) {
    // The call fails in any case, but its other path may have an error that comes first.
    const bool renames = call_.kind == Write::Kind::rename || call_.kind == Write::Kind::exchange;
    if (renames && error.code() == ENAMETOOLONG) return reply_.continue_call();
    reply_.finish(error.code() != 0 ? error.code() : EIO);
  }
}

void Writer::change_name() {
  using Kind = Write::Kind;
  const bool has_source =
      call_.kind == Kind::link || call_.kind == Kind::rename || call_.kind == Kind::exchange;
  const Target source = has_source ? find(call_.source) : Target();
  if (call_.kind == Kind::link && !source.exists()) fail(ENOENT);
  const Target target = find(call_.target);
  // The kernel refuses "." and ".." with an errno that differs from call to call.
  if (call_.kind != Kind::chmod &&
      (target.is_outside() || target.is_dot() || (call_.kind != Kind::link && source.is_dot()))) {
    return leave_to_kernel(target);
  }
  switch (call_.kind) {
    case Kind::mkdir:
      // npm calls mkdir for the folder of every file. This shortcut saves reading the umask and
      // throwing an exception each time.
      if (target.exists() &&
          (!target.is_watched() || !(entry_of(target).is_mount || areas_.would_name(target.path))))
        return reply_.finish(EEXIST);
      make_folder(target, call_.mode);
      break;
    case Kind::mknod:
    case Kind::symlink:
      call_.socket ? bind(target) : make_node(target);
      break;
    case Kind::link:
      link(source, target);
      break;
    case Kind::unlink:
    case Kind::rmdir:
      remove(target, call_.kind);
      break;
    case Kind::chmod:
      change_mode(target);
      break;
    default:
      if (source.is_outside()) return leave_to_kernel(source);
      rename(source, target, call_.flags, 0);
  }
  reply_.finish(0);
}

Target Writer::find(const PathAt& path) const {
  Place place;
  if (path.is_empty) {
    place = place_of(caller_.open(path.folder));
  } else {
    // These calls look a file up, and a slash at the end then means the folder behind a symlink.
    using Kind = Write::Kind;
    const bool looks_up = call_.kind == Kind::chmod || call_.kind == Kind::open ||
                          call_.kind == Kind::truncate ||
                          (call_.kind == Kind::link && &path == &call_.source);
    place = resolve(caller_, path.folder, path.path,
                    {.follows = path.follows || (looks_up && path.path.ends_with('/')),
                     .creates = call_.kind == Kind::open && (call_.flags & O_CREAT) != 0,
                     .flags = call_.resolve});
    if (looks_up && place.ends_in_slash && place.exists() && !place.is(S_IFDIR)) fail(ENOTDIR);
    if (looks_up && place.is_dot() && place.exists()) place = place_of(place.open());
  }
  // A thread that has been killed may have left its id to another, whose files these then were.
  if (!reply_.is_awaited()) fail(ESRCH);
  // A folder that was mounted before the path was resolved has been announced by now.
  inbox_.catch_up();
  return classify(std::move(place));
}

Target Writer::classify(Place place) const {
  std::string path = place.full_path();
  if (path.empty()) return {std::move(place)};
  Area area = areas_.around(place, path);
  if (area.kind == Area::Kind::outside) {
    path = areas_.original_path(path);
    area = areas_.around(place, path);
  }
  return {std::move(place), std::move(path), std::move(area)};
}

void Writer::leave_to_kernel(const Target& target) const {
  if (is_safe_to_continue(caller_.notification())) return reply_.continue_call();
  if (!target.exists()) fail(ENOENT);
  struct statvfs info {};
  const bool is_read_only =
      ::fstatvfs(target.open().get(), &info) == 0 && (info.f_flag & ST_RDONLY) != 0;
  fail(is_read_only ? EROFS : EACCES);
}

uint32_t Writer::apply_umask(uint32_t mode) const {
  const mode_t mask = caller_.umask();
  ::umask(mask);
  return mode & ~mask;
}

Verdict Writer::consult(Question& question, const Target& target, const Target* source,
                        bool always) {
  was_asked_ = false;
  if (!target.is_watched()) return {};
  question.target = entry_of(target);
  if (source != nullptr) question.source = entry_of(*source);
  const bool names_source =
      source != nullptr && !source->path.empty() && areas_.names(source->path);
  question.is_of_interest = areas_.names(target.path) || names_source || always ||
                            question.target.is_mount || question.source.is_mount;
  const bool moves = source != nullptr && question.write.kind != Write::Kind::link;
  const bool is_recorded =
      !question.collides && (((target.exists() || moves) && areas_.records(target.path)) ||
                             (moves && areas_.records(source->path)));
  if (!question.is_of_interest && !is_recorded) return {};

  Verdict verdict = inbox_.ask(
      Question{question.write, question.target, question.source, question.is_of_interest,
               question.collides, question.sets_acl,
               source != nullptr && question.is_of_interest ? content_of(*source) : sys::Fd()});
  if (verdict.action == Verdict::Action::retry) throw PathChanged();
  was_asked_ = true;
  areas_.add(Unrecorded{verdict.unrecorded});
  if (verdict.action == Verdict::Action::finish && verdict.error != 0) fail(verdict.error);
  return verdict;
}

long Writer::carry_out(const Question& question, const Verdict& verdict, const Target& target,
                       const SystemCall& system_call) {
  if (verdict.action == Verdict::Action::finish) return 0;
  if (question.collides) fail(EEXIST);
  if (target.is_watched()) inbox_.announcer().before(question.write);
  const long result = system_call();
  const int error = errno;
  if (target.is_watched()) inbox_.announcer().after(question.write, result >= 0);
  const bool is_new_name = !was_asked_ && result >= 0 && !target.exists() && target.is_watched();
  // This comes before the reply, as the end of the command is also the end of the monitor.
  if (verdict.wants_result || (is_new_name && areas_.records(target.path))) {
    const bool waits = may_need_permission(question);
    const Result report{question.write, result >= 0, was_asked_, waits};
    waits ? void(inbox_.ask(report)) : inbox_.tell(report);
  }
  if (result < 0) fail(error);
  return result;
}

}  // namespace jail::sandbox::monitor
