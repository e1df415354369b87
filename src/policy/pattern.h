// Shell patterns for names and gitignore patterns for paths. The supervisor runs this. Patterns may
// come from an untrusted project, and the command may have chosen the paths that they are matched
// against.
#pragma once

#include <string>
#include <string_view>

#include "policy/origin.h"
#include "sys/text.h"

namespace jail::policy {

/// A shell pattern (*, ? and [...]) against one name.
bool matches_name(const std::string& pattern, const std::string& name);
bool has_wildcard(std::string_view text);
/// Escapes `text` so that, as a pattern, it matches only itself.
std::string literal_pattern(std::string_view text);

/// The gitignore pattern that matches only `path`, which lies beneath `root`.
std::string rooted_pattern(const std::string& path, const std::string& root);

/// Throws sys::Error for a path pattern that jail cannot honour.
void check_pattern(const std::string& text);

/// A gitignore pattern, with the folder that it is relative to.
class PathPattern {
 public:
  /// `root` is absolute and contains no symlinks. In `pattern`, as in gitignore, a slash at the end
  /// asks for a directory, any other slash ties it to `root`, and ** spans directories.
  PathPattern(std::string root, std::string_view pattern);

  const std::string& root() const { return root_; }
  /// True if the pattern is `root` itself.
  bool is_literal() const { return parts_.empty(); }
  /// True if it can match at any depth, so that a search for it has to be bounded.
  bool is_unbounded() const;
  bool matches(const std::string& path, bool is_directory) const;
  /// True if it matches `path` or a directory above it.
  bool covers(const std::string& path, bool is_directory) const;
  /// False if nothing beneath `directory` can match.
  bool may_match_beneath(const std::string& directory) const;
  /// True if `directory` matches the first part of the pattern, and more than a leading **.
  bool is_begun_by(const std::string& directory) const;
  /// A cheap first test: false if nothing with this last name can match.
  bool may_match_name(const std::string& name) const;

 private:
  std::string root_;
  sys::Strings parts_;
  bool directories_only_;
};

using Patterns = List<PathPattern>;

/// The first of `patterns` that covers `path`, or null.
const Origin* covering(const Patterns& patterns, const std::string& path, bool is_directory);

}  // namespace jail::policy
