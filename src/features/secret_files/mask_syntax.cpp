#include "features/secret_files/mask_syntax.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "features/secret_files/mask_scanner.h"

namespace jail::secret_files {
namespace {

/// Splits a text into statements, and reads those of dotenv and INI files itself.
class KeyParser : FieldScanner {
 public:
  KeyParser(Syntax syntax, std::string_view text, std::vector<Field>& fields)
      : FieldScanner(text, fields), syntax_(syntax) {}

  std::vector<Statement> statements() {
    std::vector<Statement> found;
    for (size_t at = text_.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < text_.size();) {
      const size_t first = fields_.size();
      size_t end = statement(at);
      if (end == kNone) {
        // A quote or a bracket is never closed, so nothing says where the value ends.
        fields_.resize(first);
        end = unparsed(at, text_.find_last_not_of("\r\n") + 1);
      }
      const auto assigns = [](const Field& field) {
        return field.kind == Kind::value && !field.is_commented;
      };
      const auto fields = std::span(fields_).subspan(first);
      const auto value = std::ranges::find_if(fields, assigns);
      found.push_back({value == fields.end() ? "" : value->key, {at, next_line(end)}});
      at = next_line(end);
    }
    return found;
  }

 private:
  /// Returns where the statement's last line ends, or kNone.
  size_t statement(size_t begin) {
    const size_t at = skip_blanks(begin);
    if (ends_line(at)) return at;
    if (peek(at) == '#' || (syntax_ == Syntax::ini && peek(at) == ';') ||
        (syntax_ == Syntax::hcl && has(at, "//")))
      return comment(at);
    if (syntax_ == Syntax::hcl) return scan_hcl_statement(text_, begin, fields_);
    if (syntax_ == Syntax::shell) return scan_shell_statement(text_, at, fields_);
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
    std::vector<Field> fields;
    KeyParser line(syntax_ == Syntax::ini ? syntax_ : Syntax::dotenv, text_.substr(0, end), fields);
    if (line.assignment(start, "=").value_or(kNone) == kNone) return add(Kind::comment, start, end);
    for (Field& field : fields) {
      field.is_commented = true;
      fields_.push_back(std::move(field));
    }
    return end;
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

  const Syntax syntax_;
};

}  // namespace

ParsedFile parse_keys(Syntax syntax, std::string_view text) {
  ParsedFile file;
  if (syntax != Syntax::document)
    file.statements = KeyParser(syntax, text, file.fields).statements();
  return file;
}

}  // namespace jail::secret_files
