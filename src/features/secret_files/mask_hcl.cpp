// The part of parse_keys() that reads Terraform's *.tfvars. It runs in the supervisor and in
// subcommands outside the jail. The text is untrusted.
#include "features/secret_files/mask_scanner.h"
#include "sys/text.h"

namespace jail::secret_files {
namespace {

class HclScanner : FieldScanner {
 public:
  using FieldScanner::FieldScanner;

  size_t statement(size_t begin) {
    const size_t first = fields_.size();
    Nesting nesting;
    size_t at = skip_blanks(begin);
    while (!ends_line(at) || !nesting.outer.empty()) {
      if (at >= text_.size() || nesting.outer.size() > kMaxDepth) return kNone;
      const size_t end = token(at, nesting);
      if (end == kNone || (end == at && !nesting.outer.empty())) return kNone;
      if (end == at) {
        fields_.resize(first);
        return unparsed(begin, line_end(at));
      }
      at = skip_blanks(end);
    }
    return at;
  }

 private:
  /// The keys around a place in an HCL value.
  struct Nesting {
    sys::Strings outer;  ///< One for each open bracket.
    std::string key;
  };

  /// Returns `at` for a token that cannot be there.
  size_t token(size_t at, Nesting& nesting) {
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
      if (end > body) fields_.push_back({Kind::heredoc, key, {body, end}});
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
};

}  // namespace

size_t scan_hcl_statement(std::string_view text, size_t begin, std::vector<Field>& fields) {
  return HclScanner(text, fields).statement(begin);
}

}  // namespace jail::secret_files
