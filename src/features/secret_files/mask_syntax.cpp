#include "features/secret_files/mask_syntax.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <span>
#include <utility>

#include "sys/text.h"

namespace jail::secret_files {
namespace {

class KeyParser {
 public:
  KeyParser(Syntax syntax, std::string_view text) : syntax_(syntax), text_(text) {}

  ParsedFile run() {
    for (size_t at = text_.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < text_.size();) {
      const size_t first = out_.fields.size();
      size_t end = statement(at);
      if (end == kNone) {
        // A quote or a bracket is never closed, so nothing says where the value ends.
        out_.fields.resize(first);
        end = unparsed(at, text_.find_last_not_of("\r\n") + 1);
      }
      const auto assigns = [](const Field& field) {
        return field.kind == Kind::value && !field.is_commented;
      };
      const auto fields = std::span(out_.fields).subspan(first);
      const auto value = std::ranges::find_if(fields, assigns);
      out_.statements.push_back({value == fields.end() ? "" : value->key, {at, next_line(end)}});
      at = next_line(end);
    }
    return std::move(out_);
  }

 private:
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
    while (std::isalnum(static_cast<unsigned char>(peek(at))) != 0 || peek(at) == '_' ||
           is_one_of(at, more))
      ++at;
    return at;
  }
  std::string_view slice(size_t begin, size_t end) const {
    return text_.substr(begin, end - begin);
  }

  size_t add(Kind kind, size_t begin, size_t end) {
    if (end > begin) out_.fields.push_back({.kind = kind, .range = {begin, end}});
    return end;
  }
  size_t unparsed(size_t begin, size_t end) { return add(Kind::unparsed, begin, end); }
  void add_value(std::string_view key, size_t begin, size_t end, bool is_quoted) {
    const size_t quote = is_quoted ? 1 : 0;
    out_.fields.push_back({Kind::value, std::string(key), {begin + quote, end - quote}, is_quoted});
  }

  /// A line of base64 that ends in "=" also looks like an assignment.
  static bool is_name(std::string_view key) {
    const auto is_word = [](const std::string& word) {
      const bool has_lower = std::ranges::any_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
      return word.size() <= 40 && (count_alternations(word) <= 1 + word.size() / 6 ||
                                   (word.size() <= 8 && (!has_lower || sys::lower(word) == word)));
    };
    std::string words(key);
    std::ranges::replace_if(
        words, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
    return !key.empty() && key.size() <= kMaxKeySize &&
           std::ranges::all_of(sys::split(words, ' '), is_word);
  }

  /// Returns where the statement's last line ends, or kNone.
  size_t statement(size_t begin) {
    const size_t at = skip_blanks(begin);
    if (ends_line(at)) return at;
    if (syntax_ == Syntax::hcl) return hcl_statement(begin);
    if (peek(at) == '#' || (syntax_ == Syntax::ini && peek(at) == ';')) return comment(at);
    if (syntax_ == Syntax::shell) return shell_statement(at);
    if (const auto end = assignment(at)) return *end;
    const size_t name_end = skip_name(at + 1, ".- ");
    const bool is_section = syntax_ == Syntax::ini && peek(at) == '[' && peek(name_end) == ']' &&
                            ends_line(name_end + 1) && is_name(slice(at + 1, name_end));
    if (is_section) return name_end + 1;
    const size_t end = has(at, "-----BEGIN") ? skip_unquoted(at) : line_end(at);
    return end == kNone ? kNone : unparsed(begin, line_end(end));
  }

  /// A line that is all comment, which may be an assignment that was commented out.
  size_t comment(size_t at) {
    const size_t end = line_end(at);
    const bool is_slashes = syntax_ == Syntax::hcl && has(at, "//");
    const size_t start = std::min(text_.find_first_not_of(is_slashes ? "/ \t" : "#; \t", at), end);
    KeyParser line(syntax_ == Syntax::ini ? syntax_ : Syntax::dotenv, text_.substr(0, end));
    if (line.assignment(start, "=").value_or(kNone) == kNone) return add(Kind::comment, start, end);
    for (Field& field : line.out_.fields) {
      field.is_commented = true;
      out_.fields.push_back(std::move(field));
    }
    return end;
  }

  /// Just past the quote that closes the one at `open`, or kNone.
  size_t skip_quoted(size_t open) const {
    const char quote = text_[open];
    for (size_t at = open + 1; at < text_.size(); ++at) {
      if (text_[at] == quote) return at + 1;
      if (text_[at] == '\\' && (quote == '"' || (peek(at + 1) == quote && !ends_line(at + 2))))
        ++at;
    }
    return kNone;
  }

  /// KEY=value in dotenv or ini. Empty if the line is something else.
  std::optional<size_t> assignment(size_t at, std::string_view separators = "=:") {
    const bool is_ini = syntax_ == Syntax::ini;
    if (!is_ini && has(at, "export") && is_one_of(at + 6, " \t")) at = skip_blanks(at + 6);
    const std::string_view key = slice(at, skip_name(at, is_ini ? ".-/:@[]~%" : ".-"));
    const size_t separator = skip_blanks(at + key.size());
    if (!is_one_of(separator, separators) || !is_name(key)) return {};
    if (peek(separator) == ':' ? !is_one_of(separator + 1, " \t")
                               : peek(separator + 1) == '=' && ends_line(separator + 2))
      return {};
    const size_t begin = skip_blanks(separator + 1);
    const bool is_quoted = is_one_of(begin, "\"'`");
    size_t end = is_quoted ? skip_quoted(begin) : begin;
    if (end == kNone) return kNone;
    if (is_quoted && (ends_line(skip_blanks(end)) || peek(skip_blanks(end)) == '#')) {
      add_value(key, begin, end, true);
    } else {
      end = skip_unquoted(end);
      if (end == kNone) return kNone;
      add_value(key, begin, std::max(begin, end), false);
    }
    const size_t rest = skip_blanks(std::max(begin, end));
    return ends_line(rest) ? rest : add(Kind::comment, rest + 1, line_end(rest));
  }

  size_t skip_unquoted(size_t begin) const {
    size_t end = line_end(begin);
    const std::string_view line = slice(begin, end);
    if (line.find("-----BEGIN") != kNone && line.find("-----END") == kNone) {
      const size_t last = text_.find("-----END", end);
      return last == kNone ? kNone : line_end(last);
    }
    if (const size_t marker = line.find("<<"); marker != kNone && syntax_ == Syntax::dotenv) {
      if (const std::string tag = heredoc_tag(begin + marker); !tag.empty()) {
        const size_t last = find_tag(next_line(end), tag);
        return last == kNone ? kNone : line_end(last);
      }
    }
    for (size_t at = begin; at < end; ++at) {
      if (text_[at] == '#' && is_one_of(at - 1, " \t")) end = at;
    }
    while (end < text_.size() && ends_line(end) && peek(end - 1) == '\\')
      end = line_end(next_line(end));
    return text_.find_last_not_of(" \t", end - 1) + 1;
  }

  /// The word after the "<<" at `at`.
  std::string heredoc_tag(size_t at) const {
    at = skip_blanks(at + (is_one_of(at + 2, "-~") ? 3 : 2));
    if (is_one_of(at, "\"'\\")) ++at;
    return std::string(slice(at, skip_name(at, "-")));
  }

  /// The start of the first line from `at` on that has only `tag`, or kNone.
  size_t find_tag(size_t at, std::string_view tag) const {
    for (; at < text_.size(); at = next_line(line_end(at))) {
      if (sys::trim(slice(at, line_end(at))) == tag) return at;
    }
    return kNone;
  }

  /// Just past the shell's quoted text, substitution or other character at `at`, or kNone.
  // NOLINTNEXTLINE(misc-no-recursion): the depth is counted.
  size_t skip_shell_part(size_t at, size_t depth, bool is_in_quotes) const {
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
      at = skip_shell_part(at, depth + 1, open == '"');
    }
    return kNone;
  }

  size_t skip_shell_word(size_t at) const {
    while (at != kNone && !ends_line(at) && !is_one_of(at, " \t;&|<>)"))
      at = skip_shell_part(at, 0, false);
    return at;
  }

  size_t shell_statement(size_t at) {
    sys::Strings tags;
    size_t code = at;
    while (!ends_line(at) && peek(at) != '#') {
      if (has(at, "<<") && !has(at, "<<<")) tags.push_back(heredoc_tag(at));
      const size_t name_end = skip_name(at, "");
      const size_t equals = name_end + (has(name_end, "+=") ? 1 : 0);
      const bool assigns = peek(equals) == '=' && is_name(slice(at, name_end));
      size_t end = skip_shell_word(at);
      if (end == kNone) return kNone;
      if (assigns) {
        add(Kind::code, code, at);
        const size_t begin = equals + 1;
        add_value(slice(at, name_end), begin, end,
                  is_one_of(begin, "\"'") && skip_shell_part(begin, 0, false) == end);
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

  /// The keys around a place in an HCL value.
  struct Nesting {
    sys::Strings outer;  ///< One for each open bracket.
    std::string key;
  };

  size_t hcl_statement(size_t begin) {
    const size_t first = out_.fields.size();
    Nesting nesting;
    size_t at = skip_blanks(begin);
    if (peek(at) == '#' || has(at, "//")) return comment(at);
    while (!ends_line(at) || !nesting.outer.empty()) {
      if (at >= text_.size() || nesting.outer.size() > kMaxDepth) return kNone;
      const size_t end = hcl_token(at, nesting);
      if (end == kNone || (end == at && !nesting.outer.empty())) return kNone;
      if (end == at) {
        out_.fields.resize(first);
        return unparsed(begin, line_end(at));
      }
      at = skip_blanks(end);
    }
    return at;
  }

  /// Returns `at` for a token that cannot be there.
  size_t hcl_token(size_t at, Nesting& nesting) {
    auto& [outer, key] = nesting;
    if (peek(at) == '#' || has(at, "//"))
      return add(Kind::comment, at + (peek(at) == '#' ? 1 : 2), line_end(at));
    if (has(at, "/*")) {
      const size_t close = text_.find("*/", at + 2);
      return close == kNone ? kNone : add(Kind::comment, at + 2, close) + 2;
    }
    if (is_one_of(at, "{[") && !key.empty()) {
      outer.push_back(key);
      return at + 1;
    }
    if (!outer.empty() && is_one_of(at, "}],\r\n")) {
      key = outer.back();
      if (is_one_of(at, "}]")) outer.pop_back();
      return at + 1;
    }
    if (has(at, "<<") && !key.empty()) {
      const size_t body = next_line(line_end(at));
      const std::string tag = heredoc_tag(at);
      const size_t last = tag.empty() ? kNone : find_tag(body, tag);
      if (last == kNone || !slice(at, line_end(at)).ends_with(tag)) return kNone;
      const size_t end = text_.find_last_not_of("\r\n", last - 1) + 1;
      if (end > body) out_.fields.push_back({Kind::heredoc, key, {body, end}});
      return line_end(last);
    }
    const bool is_quoted = peek(at) == '"';
    const size_t end = is_quoted ? skip_quoted(at) : skip_name(at, ".-+");
    if (end == kNone || end == at) return end;
    if (const size_t separator = skip_blanks(end); is_one_of(separator, "=:")) {
      const std::string_view name = is_quoted ? slice(at + 1, end - 1) : slice(at, end);
      if (!is_name(name) || (outer.empty() && !key.empty())) return at;
      key = (outer.empty() ? "" : outer.back() + ".") + std::string(name);
      return key.size() > kMaxKeySize ? at : separator + 1;
    }
    if (key.empty()) return at;
    add_value(key, at, end, is_quoted);
    return end;
  }

  const Syntax syntax_;
  const std::string_view text_;
  ParsedFile out_;
};

}  // namespace

ParsedFile parse_keys(Syntax syntax, std::string_view text) {
  return syntax == Syntax::document ? ParsedFile() : KeyParser(syntax, text).run();
}

size_t count_alternations(std::string_view word) {
  size_t count = 0;
  for (size_t at = 1; at < word.size(); ++at) {
    const auto last = static_cast<unsigned char>(word[at - 1]);
    const auto next = static_cast<unsigned char>(word[at]);
    if ((std::isdigit(last) != 0) != (std::isdigit(next) != 0) ||
        (std::islower(last) != 0 && std::isupper(next) != 0))
      ++count;
  }
  return count;
}

}  // namespace jail::secret_files
