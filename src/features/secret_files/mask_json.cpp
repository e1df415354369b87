#include "features/secret_files/mask_json.h"

#include <algorithm>
#include <utility>

namespace jail::secret_files {
namespace {

class JsonFields {
 public:
  explicit JsonFields(std::string_view text) : text_(text) {}

  ParsedFile run() {
    const size_t start = text_.starts_with("\xEF\xBB\xBF") ? 3 : 0;
    size_t at = start;
    while (at < text_.size()) at = take(at);
    if (at == kBroken || !open_.empty()) {
      return {{{.kind = Field::Kind::unparsed, .range = {start, text_.size()}}},
              {{"", {start, text_.size()}}}};
    }
    for (at = start; at < text_.size(); at = out_.statements.back().range.end)
      out_.statements.push_back({"", {at, std::min(text_.find('\n', at), text_.size() - 1) + 1}});
    return std::move(out_);
  }

 private:
  static constexpr size_t kBroken = std::string_view::npos;
  static constexpr size_t kMaxDepth = 32;
  static constexpr size_t kMaxNameSize = 64;
  /// A shorter name cannot be a token.
  static constexpr size_t kLongNameSize = 16;

  /// An object or an array.
  struct Open {
    bool is_object = false;
    bool awaits_name = false;
    std::string_view name = "[]";
  };

  /// Reads what starts at `at`, and returns where that ends.
  size_t take(size_t at) {
    const char c = text_[at];
    if (c == '/') return comment(at);
    if (c == '"') return string(at);
    if (c == '{' || c == '[') {
      open_.push_back({c == '{', c == '{'});
      return open_.size() > kMaxDepth ? kBroken : at + 1;
    }
    if (std::string_view(" \t\r\n:").find(c) != std::string_view::npos) return at + 1;
    if (open_.empty()) return kBroken;
    if (c == ',') {
      open_.back().awaits_name = open_.back().is_object;
    } else if (c == '}' || c == ']') {
      open_.pop_back();
    } else {
      const size_t end = text_.find_first_not_of("0123456789+-.Etruefalsn", at);
      if (end == at || end == kBroken) return kBroken;
      add_value({at, end}, false);
      return end;
    }
    return at + 1;
  }

  size_t comment(size_t at) {
    const std::string_view opening = text_.substr(at, 2);
    const size_t end = opening == "/*"   ? text_.find("*/", at + 2)
                       : opening == "//" ? std::min(text_.find_first_of("\r\n", at), text_.size())
                                         : kBroken;
    if (end == kBroken) return kBroken;
    out_.fields.push_back({.kind = Field::Kind::comment, .range = {at + 2, end}});
    return opening == "/*" ? end + 2 : end;
  }

  size_t string(size_t at) {
    size_t end = at + 1;
    while (end < text_.size() && text_[end] != '"' && text_[end] != '\n')
      end += text_[end] == '\\' ? 2 : 1;
    if (end >= text_.size() || text_[end] != '"' || open_.empty()) return kBroken;
    const TextRange range{at + 1, end};
    if (!std::exchange(open_.back().awaits_name, false)) {
      add_value(range, true);
      return end + 1;
    }
    open_.back().name = range.in(text_).substr(0, kMaxNameSize);
    if (range.size() >= kLongNameSize) out_.fields.push_back({Field::Kind::value, "", range, true});
    return end + 1;
  }

  void add_value(TextRange range, bool is_quoted) {
    std::string key;
    for (const Open& around : open_) key.append(key.empty() ? "" : ".").append(around.name);
    out_.fields.push_back({Field::Kind::value, std::move(key), range, is_quoted});
    const std::string_view value = range.in(text_);
    const bool is_option = value.starts_with("--") && value.size() <= kMaxNameSize &&
                           value.find_first_of("= ") == std::string_view::npos;
    if (!open_.back().is_object) open_.back().name = is_option ? value : "[]";
  }

  std::string_view text_;
  std::vector<Open> open_;
  ParsedFile out_;
};

}  // namespace

ParsedFile parse_json_keys(std::string_view text) { return JsonFields(text).run(); }

}  // namespace jail::secret_files
