#include "git/skip_work_tree.h"

#include <fcntl.h>

#include "git/config.h"
#include "git/index.h"
#include "git/jailed_git.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::git {
namespace {

bool update_index(const std::string& work_tree, const sys::Strings& paths, bool skip) {
  if (paths.empty()) return true;
  JailedGit update(
      work_tree, JailedGit::Access::write,
      {"update-index", "-z", skip ? "--skip-worktree" : "--no-skip-worktree", "--stdin"});
  return update.finish(sys::join(paths, {"\0", 1}) + '\0').has_value();
}

/// An empty temporary repository, which the destructor removes. It is in /tmp because jail's state
/// folder cannot be granted to any jail, not even git's.
class ScratchRepository {
 public:
  explicit ScratchRepository(const std::string& object_format) {
    sys::check(::mkdirat(tmp_.get(), name_.c_str(), 0700), "make a folder in /tmp");
    git_dir_ = sys::make_directories_at(tmp_.get(), name_ + "/.git");
    for (const char* folder : {"objects", "refs"}) sys::make_directories_at(git_dir(), folder);
    sys::replace_file(git_dir(), "HEAD", "ref: refs/heads/main\n");
    if (!object_format.empty())
      sys::replace_file(git_dir(), "config",
                        print_entry("core.repositoryformatversion", "1") +
                            print_entry("extensions.objectformat", object_format));
  }
  ScratchRepository(const ScratchRepository&) = delete;
  ScratchRepository& operator=(const ScratchRepository&) = delete;
  ~ScratchRepository() {
    try {
      sys::remove_tree(tmp_.get(), name_);
    } catch (const sys::Error&) {
      return;  // It will be removed when /tmp is cleaned.
    }
  }

  std::string path() const { return "/tmp/" + name_; }
  int git_dir() const { return git_dir_.get(); }

 private:
  sys::Fd tmp_ = sys::own(::open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC), "open /tmp");
  std::string name_ = "jail-index-" + sys::random_hex(8);
  sys::Fd git_dir_;
};

}  // namespace

void skip_work_tree(const std::string& project, const sys::Strings& paths, bool skip) {
  std::map<std::string, sys::Strings> by_work_tree;
  for (const auto& [path, entry] : tracked_at(project, paths))
    by_work_tree[host::work_tree_of(path, project)].push_back(entry.path);
  for (const auto& [work_tree, tracked] : by_work_tree) {
    if (update_index(work_tree, tracked, skip)) continue;
    throw sys::Error(sys::format("cannot {} the skip-worktree mark of hidden files in {}",
                                 skip ? "set" : "clear", work_tree),
                     "check that git works there, and that no index.lock is left");
  }
}

std::optional<std::string> with_marks(const std::string& index, const Marks& marks,
                                      const std::string& common_dir) {
  const auto settings = settings_in(sys::read_file_at(AT_FDCWD, common_dir + "/config"));
  const ScratchRepository scratch(settings ? value_of(*settings, "extensions.objectformat") : "");
  sys::replace_file(scratch.git_dir(), "index", index);
  if (!update_index(scratch.path(), marks.set, true) ||
      !update_index(scratch.path(), marks.clear, false))
    return {};
  return sys::read_all(sys::open_at(scratch.git_dir(), "index", O_RDONLY).get(), "an index",
                       SIZE_MAX);
}

}  // namespace jail::git
