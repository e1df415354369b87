#include "features/agent_settings/words.h"

#include <algorithm>
#include <array>

namespace jail::agent_settings {

bool is_generated(std::string_view word) {
  size_t changes = 0;
  size_t capitals = 0;
  size_t digits = 0;
  size_t most_digits = 0;
  for (size_t i = 1; i < word.size(); ++i) {
    const char before = word[i - 1];
    digits = sys::is_digit(word[i]) ? digits + 1 : 0;
    most_digits = std::max(most_digits, digits);
    if (!sys::is_alphanumeric(before) || !sys::is_alphanumeric(word[i])) continue;
    if (sys::is_digit(before) != sys::is_digit(word[i])) ++changes;
    if (sys::is_upper(word[i]) && !sys::is_upper(before)) ++capitals;
  }
  // A date has eight digits.
  return changes >= 4 || most_digits > 8 || (capitals >= 4 && capitals * 5 > word.size());
}

bool is_verdict(std::string_view value) {
  constexpr std::array<std::string_view, 14> kWords = {
      "allow", "ask",     "deny",   "forbidden", "prompt",  "approve",  "auto",
      "never", "exclude", "always", "block",     "enabled", "disabled", "keyring"};
  return std::ranges::find(kWords, value) != kWords.end();
}

bool is_pattern_or_code(std::string_view value) {
  return value.empty() || is_among(value.front(), " |;&)[^.\\$") || value.ends_with('*') ||
         value.starts_with('*') || holds(value, ".*") || holds(value, "[A-") ||
         holds(value, "[a-") || holds(value, "[0-") || is_verdict(value);
}

Spans merged(Spans spans) {
  std::ranges::sort(spans, {}, &Span::begin);
  Spans result;
  for (const Span& span : spans) {
    if (!result.empty() && span.begin < result.back().end) {
      result.back().end = std::max(result.back().end, span.end);
    } else {
      result.push_back(span);
    }
  }
  return result;
}

void add_within(Spans& spans, const Spans& found, std::string_view part, std::string_view text) {
  const auto offset = static_cast<size_t>(part.data() - text.data());
  for (const Span& span : found) spans.push_back({span.begin + offset, span.end + offset});
}

}  // namespace jail::agent_settings
