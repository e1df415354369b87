#include "features/sessions/text_pattern.h"

#include <regex.h>

#include <array>
#include <clocale>

#include "sys/error.h"
#include "sys/format.h"

namespace jail::sessions {
namespace {

constexpr size_t kMaxExpressionSize = 1000;

/// Switches this thread to the C.UTF-8 locale. If the machine lacks it, expressions work on bytes.
class InUtf8 {
 public:
  InUtf8() {
    static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    before_ = ::uselocale(utf8);
  }
  ~InUtf8() { ::uselocale(before_); }

 private:
  locale_t before_;
};

/// The length of the escape, the opening of a set, the class or the byte that `rest` starts with.
size_t first_piece(std::string_view rest, bool in_set) {
  if (rest.starts_with('\\')) return in_set && rest.starts_with("\\]") ? 1 : 2;
  if (in_set) {
    const size_t end = rest.starts_with("[:") ? rest.find(":]") : std::string_view::npos;
    return end == std::string_view::npos ? 1 : end + 2;
  }
  // A "]" that comes first is a member.
  for (const std::string_view opening : {"[^]", "[]"}) {
    if (rest.starts_with(opening)) return opening.size();
  }
  return 1;
}

/// Spells out \d and \n, which POSIX lacks.
std::string in_posix(std::string_view expression) {
  std::string result;
  for (bool in_set = false; !expression.empty();) {
    const std::string_view piece = expression.substr(0, first_piece(expression, in_set));
    const std::string_view digits = in_set ? "0-9" : "[0-9]";
    result += piece == "\\d" ? digits : piece == "\\n" ? "\n" : piece;
    in_set = in_set ? piece != "]" : piece.starts_with('[');
    expression.remove_prefix(piece.size());
  }
  return result;
}

}  // namespace

struct TextPattern::Compiled {
  ~Compiled() { ::regfree(&regex); }
  regex_t regex{};
};

TextPattern::TextPattern(const std::string& expression) : compiled_(std::make_shared<Compiled>()) {
  if (expression.empty() || expression.size() > kMaxExpressionSize)
    throw sys::Error(sys::format("the pattern must have 1 to {} characters", kMaxExpressionSize));
  const InUtf8 locale;
  const int error =
      ::regcomp(&compiled_->regex, in_posix(expression).c_str(), REG_EXTENDED | REG_NEWLINE);
  if (error == 0) return;
  std::array<char, 128> reason{};
  ::regerror(error, &compiled_->regex, reason.data(), reason.size());
  throw sys::Error(sys::format("{} is not a regular expression: {}", expression, reason.data()),
                   "write it as for grep -E");
}

std::optional<std::string> TextPattern::find(const std::string& text) const {
  const InUtf8 locale;
  regmatch_t match{};
  if (::regexec(&compiled_->regex, text.c_str(), 1, &match, 0) != 0) return {};
  return text.substr(match.rm_so, match.rm_eo - match.rm_so);
}

}  // namespace jail::sessions
