#include "features/editors/ide_files.h"

#include <sys/file.h>

#include "features/changes/guard/survey.h"
#include "host/state.h"
#include "sandbox/in_root.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::editors {
namespace {

constexpr uint64_t kMaxCopies = 32;

std::string copies_folder(const host::User& user) {
  return sys::join_path(sys::parent_of(host::scratch_folder(user)), "diffs");
}

/// False for a mount point, which is what a hidden file or a masked copy is. So this also finds a
/// file that became a secret during the run.
bool is_plain_file(int fd) {
  struct statx info {};
  return ::statx(fd, "", AT_EMPTY_PATH, STATX_TYPE, &info) == 0 &&
         (S_ISDIR(info.stx_mode) ||
          (S_ISREG(info.stx_mode) && (info.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0));
}

/// In a draft, the command may have a file of its own where the user's holds a secret.
bool is_hosts_version(int fd, const std::string& path) {
  const struct stat own = sys::stat_of(fd);
  const auto hosts = sys::stat_at(AT_FDCWD, path);
  if (!hosts || S_ISDIR(hosts->st_mode)) return hosts && S_ISDIR(own.st_mode);
  return own.st_size == hosts->st_size && own.st_mtim.tv_sec == hosts->st_mtim.tv_sec &&
         own.st_mtim.tv_nsec == hosts->st_mtim.tv_nsec;
}

}  // namespace

IdeFiles::~IdeFiles() {
  try {
    if (own_copies_) sys::remove_tree(all_copies_.get(), context_.plan.session);
  } catch (const sys::Error& error) {
    context_.print_notice(error.what());
  }
}

std::string IdeFiles::answer(const PathQuestion& question) try {
  const plan::Plan& plan = *context_.current_plan;
  // With "..", the answer would tell whether a folder outside the project exists.
  if (question.path.find('\0') != std::string::npos ||
      question.path != sys::normalize(question.path))
    return "";
  const sys::Resolved resolved = sys::resolve(question.path);
  const std::string& path = resolved.real;
  if (path != sys::normalize(path) || !sys::is_within(path, plan.paths.project()) ||
      plan.hide.reason(path, resolved.is_directory()) != nullptr ||
      plan.facts.masked.contains(path))
    return "";

  const sys::Fd inside = sandbox::open_in(context_.jail.root(), path, RESOLVE_NO_SYMLINKS);
  const bool is_new = !inside && errno == ENOENT && !resolved.exists();
  const bool is_shown = inside && is_plain_file(inside.get());
  if (question.use == PathQuestion::Use::attach && resolved.is_directory()) return "";
  if (question.use != PathQuestion::Use::diff)
    return is_shown && is_hosts_version(inside.get(), path) ? path : "";

  if (!(is_shown || is_new) || is_guarded(path)) return "";
  if (is_new) return make_copy(sys::name_of(path), "");
  const sys::Fd file =
      sys::own(::open(sys::proc_path(inside.get()).c_str(), O_RDONLY | O_CLOEXEC), "open", path);
  return make_copy(sys::name_of(path), sys::read_all(file.get(), path));
} catch (const sys::Error&) {
  return "";
}

/// An editor may run a guarded file just because it is open, and would do so with a copy too.
bool IdeFiles::is_guarded(const std::string& path) const {
  namespace guard = changes::guard;
  const plan::Plan& plan = context_.plan;
  guard::Rules rules(plan.project.value_or(host::Project()),
                     guard::Guarding::of(plan.total.filesystem));
  guard::Survey(plan.user, rules).look_along(sys::parent_of(path));
  return rules.role_of(path, guard::Rules::Type::file).has_value();
}

/// Each copy has a folder of its own, so that none can be another's settings file.
std::string IdeFiles::make_copy(const std::string& name, const std::string& content) {
  const plan::Plan& plan = context_.plan;
  if (!own_copies_) {
    all_copies_ = host::open_state(plan.user, copies_folder(plan.user));
    const sys::Fd lock = host::lock_directory(all_copies_.get());
    for (const auto& entry : sys::list_directory(all_copies_.get())) {
      const sys::Fd other = sys::try_open(all_copies_.get(), entry.name, O_RDONLY | O_DIRECTORY);
      const bool has_crashed = other && ::flock(other.get(), LOCK_EX | LOCK_NB) == 0;
      if (has_crashed) sys::remove_tree(all_copies_.get(), entry.name);
    }
    sys::make_directories_at(all_copies_.get(), plan.session, 0700);
    own_copies_ = sys::open_at(all_copies_.get(), plan.session, O_RDONLY | O_DIRECTORY);
    sys::check(::flock(own_copies_.get(), LOCK_EX), "lock", plan.session);
  }
  const std::string number = std::to_string(++copies_made_);
  if (copies_made_ > kMaxCopies)
    sys::remove_tree(own_copies_.get(), std::to_string(copies_made_ - kMaxCopies));
  const sys::Fd folder = sys::make_directories_at(own_copies_.get(), number, 0700);
  sys::write_all(sys::open_at(folder.get(), name, O_WRONLY | O_CREAT | O_EXCL, 0600).get(), content,
                 name);
  return sys::format("{}/{}/{}/{}", copies_folder(plan.user), plan.session, number, name);
}

}  // namespace jail::editors
