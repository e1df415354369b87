// Decides how much of a change to a guarded path is harmless, and so may reach the host without
// review. It runs in the supervisor and in `jail apply`. The new content is the command's, and is
// not trusted.
#pragma once

#include "features/changes/guard/commits.h"
#include "features/changes/guard/redirects.h"
#include "features/changes/guard/survey.h"
#include "features/changes/guard/version.h"

namespace jail::changes::guard {

/// A configuration's settings; empty if the version is no configuration.
std::optional<git::Settings> settings_in(const Version& version);

class Judge {
 public:
  /// `session` is "" in a subcommand.
  Judge(const host::User& user, const host::Project& project, Guarding guarding,
        const std::string& session);

  Rules& rules() { return rules_; }
  const Rules& rules() const { return rules_; }
  Survey& survey() { return survey_; }
  Redirects& redirects() { return redirects_; }
  Commits& commits() { return commits_; }

  /// Call this before the first write in the folder of `path`, at least.
  void before_write(const std::string& path);

  /// `before` with the harmless part of the change to `after`. It is `after` if all is harmless.
  Version allow(const std::string& path, Role role, const Version& before, const Version& after);

  /// True if the hooks and included files that `work_tree` would get from `git_dir` are guarded
  /// already, missing, or as a commit from before the run has them.
  bool may_adopt(const std::string& git_dir, const std::string& work_tree);

 private:
  Version allow_config(const std::string& path, const Version& before, const Version& after);
  bool is_harmless(const std::string& path, const Version& before, const Version& after);
  bool is_harmless_pointer(const std::string& path, const Version& before, const Version& after);
  bool is_harmless_key(const std::string& path, const std::string& key, const sys::Strings& values);
  bool can_be_guarded(const std::string& path);
  /// Where a path leads, unless that depends on a link that a command could change.
  std::optional<std::string> settled_target(const std::string& path) const;

  const host::User& user_;
  Rules rules_;
  Survey survey_;
  Commits commits_;
  Redirects redirects_;
};

}  // namespace jail::changes::guard
