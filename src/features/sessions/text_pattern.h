// The pattern of `jail wait --for`. The supervisor and that subcommand match it. The expression is
// the user's; the text is the command's output and is not trusted.
#pragma once

#include <memory>
#include <optional>
#include <string>

namespace jail::sessions {

/// A POSIX extended regular expression over UTF-8 text, with \d, \s, \w and \b. "^" and "$" match
/// at each line.
class TextPattern {
 public:
  /// Throws sys::Error if `expression` is not valid.
  explicit TextPattern(const std::string& expression);

  /// The first piece of `text` that matches.
  std::optional<std::string> find(const std::string& text) const;

 private:
  struct Compiled;
  std::shared_ptr<Compiled> compiled_;
};

}  // namespace jail::sessions
