// A model of which of the user's files a jail has, and at which paths, before its mounts are
// planned. It tells whether a path that a setting names would lead to the same file inside. The
// process that makes the plan uses it. It only compares paths, and trusts none of them.
#pragma once

#include <map>
#include <optional>

#include "plan/plan.h"

namespace jail::references {

class View {
 public:
  /// With `is_session` it has all that the plan shows so far. Without, it has only the system's
  /// folders, which a side jail has too.
  View(const plan::PartialPlan& plan, bool is_session);

  struct Lookup {
    bool arrives = false;
    /// Otherwise, the path at which a link or a mount would bring it in. It is "" if that lies in a
    /// folder of the host's, where nothing can be added.
    std::string gap;
    std::string end;  ///< If it arrives: its path in the jail, without links.
  };
  /// Follows `inside` as the jail would, to see whether it reaches the host's file `real`.
  Lookup look_up(std::string inside, const std::string& real) const;

  /// True if the private home has files of its own beneath the folder `inside`.
  bool has_private_files_in(const std::string& inside) const;

  void add(const host::Grant& grant);

 private:
  struct Entry {
    enum class Kind { bind, link, private_copy };
    Kind kind;
    std::string target;  ///< The host's path, or the link's absolute target.
  };

  void add_links(const sys::Resolved& path);

  std::map<std::string, Entry> entries_;  ///< By their paths in the jail.
  sys::Strings private_paths_;
};

}  // namespace jail::references
