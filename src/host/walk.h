// Helpers for walks through a project, outside the jail. The tree is untrusted.
#pragma once

#include <bitset>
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

 private:
  policy::Patterns patterns_;
  /// For each pattern that is a name alone, or a star and an ending: that text. Otherwise "".
  sys::Strings simple_forms_;
  // A quick filter: most names can be ruled out by their first and last letters. Each pattern sets
  // bits in one of these.
  std::bitset<1024> both_letters_;
  std::bitset<256> first_letters_;
  std::bitset<256> last_letters_;
};

int64_t nanoseconds(const timespec& time);

/// Gives the owner of `path` the permission bits `rights`, which a command may have removed to hide
/// something from a search.
void regain_access(const std::string& path, mode_t rights);

}  // namespace jail::host
