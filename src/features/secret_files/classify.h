// Decides whether one file holds a secret, by its name and by its content. The process that makes
// the plan uses it for the search, and the supervisor for files that appear during a run. Names and
// content are untrusted. It knows nothing of git, or of what the user has shown: see search.h.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "features/agent_settings/secret_finder.h"
#include "host/walk.h"
#include "policy/policy.h"
#include "policy/secret_text.h"

namespace jail::secret_files {

/// A file or folder that the command must not read, and why.
struct Finding {
  enum class Reason : uint8_t {
    private_key,  ///< The first four are those of policy::SecretSpan::Kind.
    token,
    url_password,
    named_value,
    masked_value,  ///< It has a value that the rules under `masks` take for secret.
    name,          ///< It matches filesystem.secrets.
    unsearchable,  ///< It could not be read or listed.
    private_path,  ///< The user's own, closed to others, within a folder of the system's.
  };

  std::string path;  ///< Absolute. A symlink is listed under its own path.
  Reason reason = Reason::name;
  policy::Origin origin;  ///< Of the pattern that matched.
  bool is_folder = false;
};

/// Such as "holds a private key".
std::string describe(Finding::Reason reason);

/// The origin of a finding that no pattern gives.
policy::Origin search_origin();

/// Several threads may use it at once.
class Classifier {
 public:
  /// What a file's name says.
  enum class Name : uint8_t {
    plain,     ///< Never secret, such as source code.
    script,    ///< A program on PATH that has an ending, such as deploy.sh.
    bare,      ///< It has no ending. Only its start is read.
    key_file,  ///< It matches filesystem.key_files.
    config,    ///< It matches filesystem.config_files, or is a dot file without an ending.
    secret,
  };

  /// The patterns for paths start at `root`: the project, or another folder that the jail shows.
  /// With `is_on_path`, the scripts that lie directly in `root` are read too.
  Classifier(const policy::Policy& policy, const std::string& root, bool is_on_path = false);

  /// It changes whenever a verdict could.
  static uint64_t fingerprint(const policy::Policy& policy);

  /// Reads the file at the absolute `path` if its name does not decide. It follows a symlink, and
  /// never blocks. Empty for what is no regular file.
  std::optional<Finding> classify(const std::string& path) const;

  /// The first step of classify(), which does not look at the disk.
  Name judge_name(const std::string& folder, const std::string& name) const;
  /// The second step, for a regular file that is open for reading. It reads a bounded amount.
  std::optional<Finding> judge_content(const std::string& path, Name name, int file) const;

  const policy::SecretMatcher& matcher() const { return matcher_; }

 private:
  bool lies_on_path(const std::string& folder) const { return script_finder_ && folder == root_; }
  std::optional<Finding> judge_text(const std::string& path, Name name,
                                    const std::string& text) const;

  std::string root_;
  host::PatternSet secrets_;
  host::PatternSet key_files_;
  host::PatternSet config_files_;
  host::PatternSet not_secrets_;
  host::PatternSet documents_;
  policy::SecretMatcher matcher_;
  std::optional<agent_settings::SecretFinder> script_finder_;  ///< Only for a root on PATH.
  const policy::Policy& policy_;
};

}  // namespace jail::secret_files
