// The part of guard.h that decides writes to files and symlinks.
#include <fcntl.h>

#include "features/changes/guard/guard.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

[[noreturn]] void fail_write(int error) { throw sys::Error("a guarded write", {}, error); }

}  // namespace

std::optional<Role> Guard::role_at(const std::string& path, const Entry& entry, Type made) {
  if (const Shadow* shadow = shadows_.find(path)) return shadow->role;
  if (masked_.has(path)) return Role::masked;
  auto role = rules_.role_of(path, made);
  if (!role && S_ISLNK(entry.mode) && made != Type::link) role = rules_.role_of(path, Type::link);
  return role;
}

/// Refuses a write to a hidden file before undo would keep a copy for it. A mask can be missing for
/// a moment, when the user has replaced the file.
void Guard::keep_hidden(const Write& write, const Question& question) {
  using Kind = Write::Kind;
  if (run_.run().is_in_place || question.collides) return;
  const bool changes_inode = write.kind == Kind::open || write.kind == Kind::chmod;
  const auto check = [&](const std::string& path, const Entry& entry) {
    if (entry.is_mount && !shadows_.has(path)) masked_.note_mount(path);
    if (entry.mode == 0 && !shadows_.has(path)) masked_.forget(path);
    if (!S_ISREG(entry.mode) || masked_.has(path) || shadows_.has(path)) return;
    if (is_hidden(path) || (entry.is_mount && !changes_inode && write.kind != Kind::link))
      fail_write(changes_inode ? EACCES : EBUSY);
  };
  check(write.path, question.target);
  if (write.kind != Kind::symlink && !write.source.empty()) check(write.source, question.source);
}

/// Any other mount is a mask, over a file that is hidden or read-only.
void Guard::require_own(const std::string& path, const Entry& entry) {
  if (entry.is_mount && shadows_.find(path) == nullptr && !masked_.has(path)) fail_write(EBUSY);
}

std::optional<Guard::Verdict> Guard::change_file(const Write& write, const Question& question) {
  using Kind = Write::Kind;
  const std::string& path = write.path;
  auto role = role_at(path, question.target, write.kind == Kind::symlink ? Type::link : Type::file);
  const bool changes_inode = write.kind == Kind::open || write.kind == Kind::chmod;
  if (!role && changes_inode && !question.collides && question.target.has_other_names &&
      judge_.survey().has_guarded_name(path))
    role = Role::plain;
  if (!role) return {};

  const bool is_removed = shadows_.is_removed(path);
  if (question.collides && !is_removed) fail_write(EEXIST);
  // The mask of a hidden file is missing for a moment when the user replaces that.
  if (role != Role::masked && is_hidden(path)) fail_write(EACCES);
  if (write.kind == Kind::open) {
    return Verdict{.action = Verdict::Action::opened,
                   .file = shadows_.open(path, *role, static_cast<int>(write.flags),
                                         write.mode & ACCESSPERMS)};
  }

  Version version;
  if (write.kind == Kind::symlink) {
    version = {FileType::link, ACCESSPERMS, write.source};
  } else if (write.kind == Kind::mknod) {
    // Through a FIFO, the command could give the host any content.
    if (!S_ISREG(write.mode) && (write.mode & S_IFMT) != 0) fail_write(EPERM);
    version = {FileType::file, write.mode & ACCESSPERMS};
  } else if (is_removed) {
    if (write.kind == Kind::chmod) fail_write(ENOENT);
  } else if (write.kind == Kind::chmod) {
    if (question.sets_acl) fail_write(EOPNOTSUPP);
    // Rules that cannot be read are lifted as surely as rules that are removed.
    if ((write.mode & S_IRUSR) == 0) fail_write(EPERM);
    if (!shadows_.change_mode(path, *role, write.mode & ACCESSPERMS)) return {};
    return Verdict{Verdict::Action::finish};
  } else {
    require_own(path, question.target);
    // A FIFO or a socket of the user's, or another run's placeholder.
    if (!shadows_.version_at(path).exists()) return {};
  }
  shadows_.put(path, *role, version);
  return Verdict{Verdict::Action::finish};
}

/// Content reaches a guarded path, and leaves one, only as a copy. Otherwise the command could keep
/// a way to write the inode.
std::optional<Guard::Verdict> Guard::give_name(const Write& write, const Question& question) {
  const Type type = S_ISLNK(question.source.mode) ? Type::link : Type::file;
  const bool exchanges = write.kind == Write::Kind::exchange;
  const auto role = role_at(write.path, question.target, type);
  const auto source_role =
      write.source.empty()
          ? std::nullopt
          : role_at(write.source, question.source,
                    exchanges && S_ISLNK(question.target.mode) ? Type::link : type);
  if (!role && !source_role) {
    if (write.kind == Write::Kind::link && !write.source.empty())
      judge_.survey().note_link(write.source);
    return {};
  }

  if (exchanges) fail_write(EINVAL);
  if (source_role && shadows_.is_removed(write.source)) fail_write(ENOENT);
  if (question.collides && !shadows_.is_removed(write.path)) fail_write(EEXIST);
  if (!role && write.kind == Write::Kind::link) fail_write(EXDEV);
  if (!question.content) fail_write(S_ISREG(question.source.mode) ? EACCES : EPERM);
  require_own(write.path, question.target);
  if (write.kind == Write::Kind::rename) require_own(write.source, question.source);

  // The monitor has opened the user's own file if no mask was mounted over it at the time.
  const Version version = source_role == Role::masked ? shadows_.version_at(write.source)
                                                      : Version::of(question.content.get());
  if (role) {
    shadows_.put(write.path, *role, version);
  } else {
    record_(write.path, question.target.mode == 0,
            [&] { run_.editor_at(write.path).put(write.path, version); });
  }
  return Verdict{write.kind == Write::Kind::link ? Verdict::Action::finish
                                                 : Verdict::Action::copied};
}

}  // namespace jail::changes::guard
