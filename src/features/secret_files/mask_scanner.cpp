#include "features/secret_files/mask_scanner.h"

#include "features/secret_files/mask_words.h"
#include "sys/text.h"

namespace jail::secret_files {

bool FieldScanner::is_name(std::string_view key) {
  const auto is_word = [](const std::string& word) {
    const bool has_lower = std::ranges::any_of(word, sys::is_lower);
    return word.size() <= 40 && (count_alternations(word) <= 1 + word.size() / 6 ||
                                 (word.size() <= 8 && (!has_lower || sys::lower(word) == word)));
  };
  std::string words(key);
  std::ranges::replace_if(
      words, [](char c) { return !sys::is_alphanumeric(c); }, ' ');
  return !key.empty() && key.size() <= kMaxKeySize &&
         std::ranges::all_of(sys::split(words, ' '), is_word);
}

size_t FieldScanner::skip_quoted(size_t open) const {
  const char quote = text_[open];
  for (size_t at = open + 1; at < text_.size(); ++at) {
    if (text_[at] == quote) return at + 1;
    if (text_[at] == '\\' && (quote == '"' || (peek(at + 1) == quote && !ends_line(at + 2)))) ++at;
  }
  return kNone;
}

std::string FieldScanner::heredoc_tag(size_t at) const {
  at = skip_blanks(at + (is_one_of(at + 2, "-~") ? 3 : 2));
  if (is_one_of(at, "\"'\\")) ++at;
  return std::string(slice(at, skip_name(at, "-")));
}

size_t FieldScanner::find_tag(size_t at, std::string_view tag) const {
  for (; at < text_.size(); at = next_line(line_end(at))) {
    if (sys::trim(slice(at, line_end(at))) == tag) return at;
  }
  return kNone;
}

}  // namespace jail::secret_files
