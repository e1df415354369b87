#pragma once

#include <string>

#include "support/catch.h"
#include "support/new_git.h"
#include "support/repo_scene.h"

namespace jail::test {

inline const std::string kFiles;
inline const std::string kReftables = "--ref-format=reftable";
inline const std::string kSha256 = "--object-format=sha256";

/// A repository with one commit, whose refs are in files or in reftables.
class GitScene : public RepoScene {
 public:
  explicit GitScene(const std::string& format) { start_again_with(*this, format); }

  void run(const std::string& script) const {
    const Result result = jail_sh("set -e; " + script, {"--snapshot"});
    REQUIRE(result);
  }
  Result undo(const Strings& words = {}) const { return jail(Strings{"undo", "--yes"} + words); }

  std::string log(const std::string& ref = "HEAD") const {
    return prepare("git log --format=%s " + ref + " --");
  }
  std::string stashes() const { return prepare("git stash list --format=%gs"); }
  /// All that undo answers for: refs, stashes, the index and the files.
  std::string state() const {
    return prepare(
        "git for-each-ref; git symbolic-ref -q HEAD || git rev-parse HEAD; git stash list "
        "--format='%H %gs'; git ls-files -sv; git status; git worktree list; "
        "find . -name .git -prune -o -type f -exec cksum {} + | sort");
  }
  Strings reflog_entries() const {
    return sys::split(prepare("git log -g --all --date=raw --format='%gD %H %gs'"), '\n');
  }
  void check_that_it_has(const Strings& entries) const {
    const Strings now = reflog_entries();
    for (const auto& entry : entries) {
      CAPTURE(entry);
      CHECK(sys::contains(now, entry));
    }
    CHECK(host_sh("git fsck --strict"));
  }
};

}  // namespace jail::test
