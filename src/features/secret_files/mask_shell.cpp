// The part of parse_keys() that reads shell scripts, such as .envrc. It runs in the supervisor and
// in subcommands outside the jail. The text is untrusted.
#include "features/secret_files/mask_scanner.h"
#include "sys/text.h"

namespace jail::secret_files {
namespace {

class ShellScanner : FieldScanner {
 public:
  using FieldScanner::FieldScanner;

  size_t statement(size_t at) {
    sys::Strings tags;
    size_t code = at;
    while (!ends_line(at) && peek(at) != '#') {
      if (has(at, "<<") && !has(at, "<<<")) tags.push_back(heredoc_tag(at));
      const size_t name_end = skip_name(at, "");
      const size_t equals = name_end + (has(name_end, "+=") ? 1 : 0);
      const bool assigns = peek(equals) == '=' && is_name(slice(at, name_end));
      size_t end = skip_word(at);
      if (end == kNone) return kNone;
      if (assigns) {
        add(Kind::code, code, at);
        const size_t begin = equals + 1;
        add_value(slice(at, name_end), begin, end,
                  is_one_of(begin, "\"'") && skip_part(begin, 0, false) == end);
        code = end;
      }
      if (end == at) end += has(at, "<<<") ? 3 : 1;
      at = skip_blanks(end);
    }
    add(Kind::code, code, at);
    if (!ends_line(at)) at = add(Kind::comment, at + 1, line_end(at));
    for (const auto& tag : tags) {
      const size_t body = next_line(at);
      const size_t last = tag.empty() ? kNone : find_tag(body, tag);
      if (last == kNone) return kNone;
      add(Kind::heredoc, body, text_.find_last_not_of("\r\n", last - 1) + 1);
      at = line_end(last);
    }
    return at;
  }

 private:
  /// Just past the shell's quoted text, substitution or other character at `at`, or kNone.
  // NOLINTNEXTLINE(misc-no-recursion): the depth is counted.
  size_t skip_part(size_t at, size_t depth, bool is_in_quotes) const {
    if (peek(at) == '\\') return std::min(at + (has(at + 1, "\r\n") ? 3 : 2), text_.size());
    if (!is_in_quotes && has(at, "$'")) return skip_quoted(at + 1);
    if (!is_in_quotes && peek(at) == '\'') {
      const size_t close = text_.find('\'', at + 1);
      return close == kNone ? kNone : close + 1;
    }
    const bool is_dollar = has(at, "$(") || has(at, "${");
    if (!is_dollar && !is_one_of(at, is_in_quotes ? "`" : "`\"(")) return at + 1;
    if (depth > kMaxDepth) return kNone;
    const char open = text_[is_dollar ? ++at : at];
    const char close = open == '(' ? ')' : (open == '{' ? '}' : open);
    for (++at; at < text_.size();) {
      if (text_[at] == close) return at + 1;
      at = skip_part(at, depth + 1, open == '"');
    }
    return kNone;
  }

  size_t skip_word(size_t at) const {
    while (at != kNone && !ends_line(at) && !is_one_of(at, " \t;&|<>)"))
      at = skip_part(at, 0, false);
    return at;
  }
};

}  // namespace

size_t scan_shell_statement(std::string_view text, size_t begin, std::vector<Field>& fields) {
  return ShellScanner(text, fields).statement(begin);
}

}  // namespace jail::secret_files
