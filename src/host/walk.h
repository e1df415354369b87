#pragma once

#include <bitset>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "policy/pattern.h"
#include "sys/files.h"

namespace jail::host {

/// Patterns that are tried on very many names.
class PatternSet {
 public:
  PatternSet() = default;
  /// Ties patterns as written to `root`.
  PatternSet(const policy::List<std::string>& written, const std::string& root);

  /// The first pattern that matches the entry `name` of `folder`, or null.
  const policy::Sourced<policy::PathPattern>* match(const std::string& folder,
                                                    const std::string& name,
                                                    bool is_directory) const;
  bool covers(const std::string& path, bool is_directory) const;
  /// True if a pattern that is tied to the root leads through `path`.
  bool leads_through(const std::string& path) const;
  /// The names that patterns spell out in full.
  const sys::Strings& literal_names() const { return literal_names_; }

 private:
  policy::Patterns patterns_;
  policy::Patterns anchored_;
  size_t anchored_slashes_ = 0;  // A path that they lead through has fewer.
  sys::Strings literal_names_;
  // Most names fail on their first and last letters. Each pattern is in one of these.
  std::bitset<1024> both_letters_;
  std::bitset<256> first_letters_;
  std::bitset<256> last_letters_;
};

/// How far a search of the project goes. It is breadth-first, so near folders come first.
struct Reach {
  size_t budget = 0;  ///< In names; a folder counts for several.
  int depth = 0;
  sys::Strings skip;   ///< Names of folders that are not entered unless they have changed.
  sys::Strings probe;  ///< The names to look for in a folder that is too large to list.
  /// A folder that has changed since this time, in nanoseconds, is entered whatever the bounds.
  int64_t changed_since = 0;
  /// So is one that this says yes to.
  std::function<bool(const std::string&)> wanted;
};

/// The bounds for a start. An agent takes a second to start anyway, so its search goes further.
Reach reach_at_start(const policy::List<std::string>& skip, bool for_agent);

struct Folder {
  std::string path;
  std::vector<sys::Entry> entries;  ///< Remove an entry to keep the search out of it.
  bool complete = true;             ///< False if only Reach::probe was looked for.
  bool skipped = false;             ///< It lies in a folder of Reach::skip.
};

void walk(const std::string& root, const Reach& reach, const std::function<void(Folder&)>& visit);

int64_t nanoseconds(const timespec& time);

/// Gives the owner `rights` on `path`, which a command may have taken to escape notice.
void regain_access(const std::string& path, mode_t rights);

}  // namespace jail::host
