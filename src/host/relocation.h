// Maps the absolute paths in a stored record to today's, after its project has been renamed. The
// supervisor and subcommands outside the jail use it when they load a record. It goes by jail's own
// state, which is trusted, and changes paths only as text.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "host/user.h"
#include "sys/text.h"

namespace jail::host {

class Relocation {
 public:
  /// `project` is the project's root, as this process knows it. `stored_roots` are that root as it
  /// was when the record was written, and then any other folders that the record covers, such as a
  /// repository that lies elsewhere. The old path alone would not do, since another folder may have
  /// had it when a later record was written. So each record stores its roots. Pass none for a
  /// record of format 1 that has none: such a record was written before jail had seen the project
  /// renamed.
  Relocation(const User& user, const std::string& project, sys::Strings stored_roots);

  /// True if no path changes.
  bool is_empty() const { return moves_.empty(); }
  /// Today's name for the stored `path`.
  std::string operator()(const std::string& path) const;

 private:
  std::vector<std::pair<std::string, std::string>> moves_;  ///< From and to; the project's first.
};

}  // namespace jail::host
