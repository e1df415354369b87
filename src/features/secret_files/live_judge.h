// Decides what the command gets to see of a file that has been made or saved during the run, and
// records it. The supervisor runs it, on one thread at a time. Names and content are untrusted.
#pragma once

#include <fcntl.h>

#include "features/secret_files/live_authors.h"
#include "features/secret_files/live_folders.h"
#include "features/secret_files/live_ignores.h"
#include "features/secret_files/live_masks.h"
#include "features/secret_files/live_sockets.h"
#include "features/secret_files/search.h"
#include "supervisor/run_context.h"

namespace jail::secret_files {

class LiveJudge : private WatchedFolders::Visitor {
 public:
  using Clock = WatchedFolders::Clock;

  LiveJudge(const supervisor::RunContext& context, int64_t searched_at);

  /// Follows the folders of `plan` too, which a grant has widened.
  void adopt(const std::shared_ptr<const plan::Plan>& plan, int64_t searched_at);

  Authors& authors() { return authors_; }
  WatchedFolders& folders() { return folders_; }

  void take(const sys::FolderEvents::Event& event);
  /// When work() next has something to do.
  Clock::time_point due() const;
  /// Looks again at the files whose time has come, and tells the user what has been hidden.
  void work();
  /// Once the jail is gone: remembers which secret files are the command's own.
  void finish();

 private:
  static constexpr std::chrono::milliseconds kRetryTime{500};
  static constexpr int kToRead = O_RDONLY | O_NONBLOCK | O_NOCTTY;

  /// The rules for one searched folder.
  struct Tree {
    Tree(const plan::Plan& plan, const Root& root)
        : classifier(plan.policy, root.path, root.is_on_path), skip(plan, root) {}
    Classifier classifier;
    SkipRules skip;
  };
  /// A file of the user's, as it was when it was opened.
  struct File {
    std::string path;
    sys::Fd fd;
    struct stat info {};
  };

  void filter(const std::string& path, std::vector<sys::Entry>& entries) override;
  void visit(const std::string& path) override;

  // In live_scope.cpp.
  static bool lies_in_git_dir(const std::string& path);
  static bool is_git_config(const std::string& path);
  const Root& root_of(const std::string& path) const;
  Tree& tree_of(const std::string& path);
  Classifier::Name name_of(const std::string& path);
  bool matters(const std::string& path);
  bool is_skipped(const std::string& folder);
  bool lies_in_skipped(const std::string& path, std::map<std::string, bool>& known);
  bool is_temporary(const std::string& path) const;
  bool enters(const std::string& folder);

  /// Empty if there is no such file, or it is the command's.
  std::optional<File> open_users_file(const std::string& path);
  void await_closes();
  void look_again(const std::string& path, Clock::duration delay);
  void mask_at_once(const File& file);
  void judge(const File& file);
  void judge_socket(const std::string& path);
  void judge_git_config(const File& file);
  std::optional<std::string> why_secret(const File& file);
  /// False if the jail does not show the file.
  bool mask(const std::string& path, const std::string& target);
  void ignore_in_git(const std::string& path);
  void record(const std::string& path, const std::string& why);

  const supervisor::RunContext& context_;
  const plan::Plan& plan_;
  std::shared_ptr<const Secrets> secrets_;
  std::vector<Root> roots_;
  std::string state_;
  std::map<std::string, Tree> trees_;
  Authors authors_;
  WatchedFolders folders_;
  LiveMasks masks_;
  LiveIgnores ignores_;
  std::optional<LiveSockets> sockets_;  ///< Empty where the kernel keeps the command from them.

  std::set<std::string> skipped_;
  std::set<std::string> hidden_;   ///< At the start, or since.
  std::set<std::string> visible_;  ///< Seen to be harmless, despite their names.
  /// For a file that is hidden because of a symlink to it, that symlink.
  std::map<std::string, std::string> links_;
  /// The files that are masked before they are known to be secret, and how often each has waited
  /// for git. They go by inode, as a mask follows its file through a rename.
  std::map<ino_t, int> masked_early_;
  std::map<std::string, Clock::time_point> due_;
  sys::Strings unannounced_;
  /// The command's files that it still has open, while their folders may have no watch.
  std::set<std::string> unclosed_;
  Clock::time_point next_close_check_ = Clock::time_point::max();
  Clock::duration close_check_delay_{};
  /// The user has made a secret file that the command may read, and so may have copied.
  bool has_shown_new_ = false;
};

}  // namespace jail::secret_files
