// Decides what a patch may show of a change to a secret file. It goes by the file as it is stored,
// so it also covers files that the user has shown, and records that kept hidden ones. The caller's
// process runs it. Paths and content are untrusted.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "features/changes/operations/rows.h"
#include "features/secret_files/classify.h"
#include "host/hidden.h"

namespace jail::changes {

/// What stands for the two sides of a change in a patch. `git apply` must not be given it.
struct RedactedSides {
  std::string before;
  std::string after;
  std::string remark;
};

class SecretRows {
 public:
  /// If the project's profile cannot be loaded, the built-in patterns count.
  explicit SecretRows(const Selection& selection);

  /// Empty if the row can be printed as it is.
  std::optional<RedactedSides> redact(const Row& row) const;

 private:
  bool holds_secret(const Row& row, const Side& side, bool is_users) const;
  bool is_in_git(const std::string& path, const std::string& text) const;

  const Selection& selection_;
  const policy::Policy policy_;
  const host::HideRules hide_;
  const secret_files::Classifier classifier_;
  const std::set<std::string> found_;  ///< By the search, in earlier runs.
};

/// Sets Row::is_hidden by the options with which a session was started.
void mark_hidden_rows(const Selection& selection, const undo::Launch& launch, Rows& rows);

}  // namespace jail::changes
