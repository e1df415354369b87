// A bounded search of the project for names that match patterns. The search for secret files
// uses it, outside the jail. The tree is untrusted, so no symlink is followed.
#pragma once

#include <bitset>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "policy/pattern.h"
#include "sys/files.h"

namespace jail::host {

/// A set of path patterns, indexed so that testing very many names is fast.
class PatternSet {
 public:
  PatternSet() = default;
  /// Anchors the patterns, as a profile writes them, to `root`.
  PatternSet(const policy::List<std::string>& written, const std::string& root);

  /// The first pattern that matches the entry `name` of `folder`, or null.
  const policy::Sourced<policy::PathPattern>* match(const std::string& folder,
                                                    const std::string& name,
                                                    bool is_directory) const;
  bool covers(const std::string& path, bool is_directory) const;
  /// The components of the patterns that have no wildcard.
  const sys::Strings& literal_names() const { return literal_names_; }

 private:
  policy::Patterns patterns_;
  sys::Strings literal_names_;
  // A quick filter: most names can be ruled out by their first and last letters. Each pattern sets
  // bits in one of these.
  std::bitset<1024> both_letters_;
  std::bitset<256> first_letters_;
  std::bitset<256> last_letters_;
};

/// The limits of a search of the project. It is breadth-first, so shallow folders come first.
struct Reach {
  /// How many entries to visit. Entering a folder costs as much as several entries.
  size_t budget = 0;
  int depth = 0;
  sys::Strings skip;   ///< Names of folders that are not entered.
  sys::Strings probe;  ///< The names to look for in a folder that is too large to list.
};

/// The limits of the search at the start of a run. An agent takes a second to start anyway, so its
/// search goes further.
Reach reach_at_start(const policy::List<std::string>& skip, bool for_agent);

struct Folder {
  std::string path;
  std::vector<sys::Entry> entries;  ///< Remove an entry to keep the search out of it.
};

void walk(const std::string& root, const Reach& reach, const std::function<void(Folder&)>& visit);

int64_t nanoseconds(const timespec& time);

/// Gives the owner of `path` the permission bits `rights`, which a command may have removed to hide
/// something from a search.
void regain_access(const std::string& path, mode_t rights);

}  // namespace jail::host
