// Says which of the folders that a jail shows are searched for secrets, and which folders in them
// are skipped. It runs in the process that makes the plan, and in the supervisor during a run. What
// is in the folders is untrusted.
#pragma once

#include <string>
#include <vector>

#include "features/secret_files/classify.h"
#include "host/cache_proof.h"
#include "plan/plan.h"

namespace jail::secret_files {

/// The top of a searched tree. The tree ends where another root begins.
struct Root {
  std::string path;  ///< Free of links.
  bool is_writable = false;
  /// It is shown only because packages are installed in it, as a toolchain's lib is.
  bool holds_tools = false;
  /// It is on PATH, or is the bin of a toolchain. The scripts in it are searched too.
  bool is_on_path = false;
};

struct Scope {
  std::vector<Root> roots;  ///< Sorted by path.
  /// The user's private paths and secret files that lie in the system's folders, and in no root.
  std::vector<Finding> loose;
};

Scope find_scope(const plan::PartialPlan& plan);

/// The innermost of `roots` that holds `path`, or null.
const Root* root_around(const std::vector<Root>& roots, const std::string& path);

/// Decides which folders the search stays out of. Only one thread may use it at a time.
class SkipRules {
 public:
  /// Both must outlive this.
  SkipRules(const plan::PartialPlan& plan, const Root& root);

  /// True for a folder that is skipped for its name alone.
  bool is_listed(const std::string& folder);
  /// Those of `folders` that are caches: a marker proves it that no run has made, and git has never
  /// been seen to track anything in them. It reads git's index once for all.
  sys::Strings caches_among(const sys::Strings& folders);

 private:
  const plan::PartialPlan& plan_;
  const Root& root_;
  host::CacheProof proof_;
};

/// The work tree whose index says which of the root's files are tracked, or else the root.
std::string outermost_work_tree(const plan::PartialPlan& plan, const Root& root);

}  // namespace jail::secret_files
