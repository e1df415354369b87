// Reads a repository's refs and reflogs without starting git, whether they are loose, packed or in
// reftables. It runs in the supervisor and in subcommands outside the jail. The files are
// untrusted: no symlink is followed, and what is damaged or too large counts as missing.
#pragma once

#include <sys/stat.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "git/reftable.h"
#include "host/project.h"
#include "sys/text.h"

namespace jail::git {

/// Values by name, such as "HEAD" or "refs/heads/main". A value is an object id in hexadecimal, or
/// kSymbolic and the name of another ref.
using Refs = std::map<std::string, std::string>;
constexpr std::string_view kSymbolic = "ref: ";
constexpr const char* kStash = "refs/stash";

/// HEAD and all beneath refs/, as this work tree sees them.
Refs read_refs(const host::Repository& repository);

/// The object id that `name` leads to, or "". `value_of` gives the value of a ref, or "".
std::string resolve_ref(std::string name, const auto& value_of) {
  constexpr int kMaxDepth = 5;  // As in git.
  for (int depth = 0; depth < kMaxDepth; ++depth) {
    std::string value = value_of(name);
    if (!value.starts_with(kSymbolic)) return value;
    name = value.substr(kSymbolic.size());
  }
  return "";
}

bool is_object_id(std::string_view text);
/// True for a name beneath refs/ that git-check-ref-format(1) accepts, and for one such as HEAD.
bool is_ref_name(std::string_view name);
/// True if each work tree has its own ref of this name.
bool is_per_work_tree(std::string_view name);

/// The value in a loose ref's file; "" if it has none.
std::string parse_loose_ref(std::string_view text);
Refs parse_packed_refs(std::string_view text);

struct LogEntry {
  /// Grows towards the newest entry: the line's number from 0, or its update index in a reftable.
  uint64_t position = 0;
  std::string line;  ///< "OLD NEW NAME <EMAIL> TIME ZONE", a tab and the message.
};
/// Oldest first.
using Reflog = std::vector<LogEntry>;

Reflog parse_reflog(std::string_view text);
/// What tells one entry from another: all but the old id, which `git stash drop` rewrites.
std::string_view identity_of_entry(std::string_view line);
/// The entries of `log` that `other` lacks, compared by their identity.
Reflog entries_only_in(const Reflog& log, const Reflog& other);
/// The id that the entry gave the ref; "" if it deleted the ref, or is damaged.
std::string new_id_of_entry(std::string_view line);
std::string_view message_of_entry(std::string_view line);

/// The content of a file of refs or reflog entries. Empty if it is missing or too large.
std::optional<std::string> read_ref_file(const std::string& path);

/// The reftables of one git directory, oldest first.
using Stack = std::vector<const Reftable*>;
std::string value_in(const Stack& stack, const std::string& name);
Reflog log_in(const Stack& stack, const std::string& name);

/// The refs that one git directory holds. Each call gives the present state, but packed-refs and
/// each reftable are parsed only once.
class RefStore {
 public:
  explicit RefStore(std::string git_dir) : git_dir_(std::move(git_dir)) {}

  bool has_reftables() const;
  Refs all();
  /// "" if there is no such ref.
  std::string value(const std::string& name);
  Reflog log(const std::string& name);

  /// "" unless the ref has a file of its own.
  std::string loose_value(const std::string& name) const;
  const Refs& packed();
  /// The names in tables.list, oldest first.
  sys::Strings table_names() const;
  /// Null if the table is missing or damaged.
  const Reftable* table(const std::string& name, bool with_logs);
  /// Empty if a table is missing or damaged. Tables that have left the list are freed.
  Stack stack(bool with_logs);

 private:
  struct Parsed {
    std::optional<Reftable> table;
    bool has_logs = false;
    size_t cost = 0;
  };

  std::string git_dir_;
  Refs packed_;
  struct stat packed_info_ {};
  std::map<std::string, Parsed> tables_;
};

}  // namespace jail::git
