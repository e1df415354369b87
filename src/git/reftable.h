// Reads and writes one table of git's reftable format, which git's Documentation/technical/reftable
// describes. It runs in the supervisor and in subcommands outside the jail. The bytes are
// untrusted: a command can write them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace jail::git {

struct Reftable {
  /// A ref's name, and the update index of an entry in its reflog.
  using LogKey = std::pair<std::string, uint64_t>;

  size_t id_bytes = 0;
  uint64_t min_update_index = 0;
  uint64_t max_update_index = 0;
  /// Values as in git::Refs. "" hides the ref in older tables.
  std::map<std::string, std::string> refs;
  /// Each entry as a line of a file in .git/logs. "" hides the entry in older tables.
  std::map<LogKey, std::string> logs;
};

/// Empty if the table is damaged, or would take more memory than `budget`, which it lowers. The
/// reflogs, which are most of a table, are read only `with_logs`.
std::optional<Reftable> parse_reftable(std::string_view bytes, bool with_logs, size_t& budget);

/// A table with the reflog entries of `table`, and no refs. Throws if a line is no such entry.
std::string print_reflog_table(const Reftable& table);

}  // namespace jail::git
