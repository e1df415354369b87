// What the parsers behind parse_keys() share: tests on positions in a text, and the list of fields.
// It runs in the supervisor and in subcommands outside the jail. The text is untrusted.
#pragma once

#include <algorithm>

#include "features/secret_files/mask_syntax.h"
#include "sys/codec.h"

namespace jail::secret_files {

/// Each appends the fields of the statement at `begin`, which is neither empty nor a comment. It
/// returns where the statement's last line ends, or npos if a quote or a bracket is never closed.
size_t scan_shell_statement(std::string_view text, size_t begin, std::vector<Field>& fields);
size_t scan_hcl_statement(std::string_view text, size_t begin, std::vector<Field>& fields);

class FieldScanner {
 public:
  FieldScanner(std::string_view text, std::vector<Field>& fields) : text_(text), fields_(fields) {}

 protected:
  using Kind = Field::Kind;
  static constexpr size_t kNone = std::string_view::npos;
  static constexpr size_t kMaxDepth = 32;
  static constexpr size_t kMaxKeySize = 200;

  char peek(size_t at) const { return at < text_.size() ? text_[at] : '\0'; }
  bool has(size_t at, std::string_view word) const {
    return at <= text_.size() && text_.substr(at).starts_with(word);
  }
  bool is_one_of(size_t at, std::string_view set) const { return set.find(peek(at)) != kNone; }
  bool ends_line(size_t at) const { return at >= text_.size() || is_one_of(at, "\r\n"); }
  size_t line_end(size_t at) const {
    return std::min(text_.find_first_of("\r\n", at), text_.size());
  }
  size_t next_line(size_t end) const {
    return std::min(end + (has(end, "\r\n") ? 2 : 1), text_.size());
  }
  size_t skip_blanks(size_t at) const {
    return std::min(text_.find_first_not_of(" \t", at), text_.size());
  }
  size_t skip_name(size_t at, std::string_view more) const {
    while (sys::is_alphanumeric(peek(at)) || peek(at) == '_' || is_one_of(at, more)) ++at;
    return at;
  }
  std::string_view slice(size_t begin, size_t end) const {
    return text_.substr(begin, end - begin);
  }

  size_t add(Kind kind, size_t begin, size_t end) {
    if (end > begin) fields_.push_back({.kind = kind, .range = {begin, end}});
    return end;
  }
  size_t unparsed(size_t begin, size_t end) { return add(Kind::unparsed, begin, end); }
  void add_value(std::string_view key, size_t begin, size_t end, bool is_quoted) {
    const size_t quote = is_quoted ? 1 : 0;
    fields_.push_back({Kind::value, std::string(key), {begin + quote, end - quote}, is_quoted});
  }

  /// False for a key that looks random: a line of base64 that ends in "=" is no assignment.
  static bool is_name(std::string_view key);
  /// Just past the quote that closes the one at `open`, or kNone.
  size_t skip_quoted(size_t open) const;
  /// The word after the "<<" at `at`.
  std::string heredoc_tag(size_t at) const;
  /// The start of the first line from `at` on that has only `tag`, or kNone.
  size_t find_tag(size_t at, std::string_view tag) const;

  const std::string_view text_;
  std::vector<Field>& fields_;
};

}  // namespace jail::secret_files
