#include "features/changes/guard/bystanders.h"

#include <fcntl.h>

#include <charconv>

#include "features/changes/guard/ledger.h"
#include "sys/files.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

constexpr const char* kOwnPidFiles = "pid-files";

/// "" unless `path` is a file that starts with a number on a line of its own.
std::string pid_in(const std::string& path) {
  const sys::Fd file = sys::try_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
  std::string start(16, '\0');
  start.resize(file ? std::max<ssize_t>(::pread(file.get(), start.data(), start.size(), 0), 0) : 0);
  const std::string line(sys::trim(std::string_view(start).substr(0, start.find('\n'))));
  return line.find_first_not_of("0123456789") == std::string::npos ? line : "";
}

std::string fingerprint_of(const std::string& path, const std::string& pid) {
  return pid + " " + sys::sha256_hex(sys::name_of(path));
}

}  // namespace

bool belongs_to_outside_work_tree(const Rules& rules, const std::string& path) {
  if (path.find("/worktrees/") == std::string::npos || path.ends_with(".lock")) return false;
  const std::string record = rules.is_git_dir(path) ? path : rules.git_dir_around(path);
  const auto& own = rules.project().repository;
  if (sys::name_of(sys::parent_of(record)) != "worktrees" || (own && record == own->git_dir))
    return false;
  const std::string written(
      sys::trim(sys::read_file_at(AT_FDCWD, record + "/gitdir").value_or("")));
  const std::string work_tree = sys::parent_of(sys::resolve(sys::join_path(record, written)).real);
  if (written.empty() || !rules.root_of(work_tree).empty()) return false;
  const auto repository = host::repository_of(work_tree);
  return repository && repository->git_dir == record;
}

pid_t PidFiles::claim(const std::string& path) {
  if (!path.ends_with(".pid") || own_.contains(path)) return 0;
  const std::string pid = pid_in(path);
  const auto file = sys::stat_at(AT_FDCWD, path);
  const auto process = pid.empty() ? std::nullopt : sys::stat_at(AT_FDCWD, "/proc/" + pid);
  // A kernel thread and a zombie have no command line.
  if (file && process && process->st_uid == file->st_uid &&
      !sys::read_file_at(AT_FDCWD, "/proc/" + pid + "/cmdline").value_or("").empty() &&
      !Ledger(user_, rules_.project().root.real)
           .list(kOwnPidFiles)
           .contains(fingerprint_of(path, pid))) {
    pid_t number = 0;
    std::from_chars(pid.data(), pid.data() + pid.size(), number);
    return number;
  }
  own_.insert(path);
  return 0;
}

void PidFiles::finish() const {
  constexpr size_t kMaxKept = 1000;
  std::set<std::string> left;
  for (const auto& path : own_) {
    if (const std::string pid = pid_in(path); !pid.empty()) left.insert(fingerprint_of(path, pid));
  }
  if (left.empty()) return;
  const Ledger ledger(user_, rules_.project().root.real);
  if (std::set<std::string> earlier = ledger.list(kOwnPidFiles); earlier.size() < kMaxKept)
    left.merge(earlier);
  ledger.save_list(kOwnPidFiles, left);
}

}  // namespace jail::changes::guard
