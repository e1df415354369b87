// Reads the refs and reflogs of one git directory as a draft has them, and as they were when it
// changed them. It runs outside the jail. A command wrote the files, so they are not trusted.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "features/changes/draft/draft.h"
#include "git/refs.h"
#include "git/reftable.h"

namespace jail::changes::draft {

class DraftedRefs {
 public:
  /// `changes` are the draft's. A file whose content is stored in them is not read again.
  DraftedRefs(const Draft& draft, const Changes& changes, std::string git_dir);

  /// The refs whose value or reflog the draft has changed.
  std::set<std::string> changed_names();
  std::string value(const std::string& name);
  /// The value that the draft started from; empty if that is not known.
  std::optional<std::string> old_value(const std::string& name);
  /// False if the host's present value shows through.
  bool has_own_value(const std::string& name);

  git::Reflog added_entries(const std::string& name);
  git::Reflog removed_entries(const std::string& name);

 private:
  enum class Version { old, drafted };
  struct Tables {
    std::map<std::string, git::Reftable> by_name;
    git::Stack stack;  ///< Empty if a table is missing.
  };

  /// "" if there is no such file. Empty if its content is not known.
  std::optional<std::string> text(const std::string& name, Version version) const;
  std::optional<std::string> loose(const std::string& name, Version version);
  bool is_own(const std::string& name) const;
  const std::optional<git::Refs>& packed(Version version);
  const git::Stack& stack(Version version);
  std::optional<git::Reflog> log(const std::string& name, Version version);

  const Draft& draft_;
  const Changes& changes_;
  const std::string git_dir_;
  const bool has_reftables_;
  std::map<Version, std::optional<git::Refs>> packed_;
  std::map<Version, Tables> tables_;
};

}  // namespace jail::changes::draft
