// Tells a generated key from other values that a secret's name may have: a reference, a version, a
// path, a pattern or prose. SecretMatcher uses it, on untrusted text.
#pragma once

#include <string_view>

namespace jail::policy {

constexpr size_t kMinTokenBytes = 16;

template <class Test>
size_t skip_while(std::string_view text, size_t at, Test test) {
  while (at < text.size() && test(text[at])) ++at;
  return at;
}

/// Tells a generated key from words: it has a long unbroken run, or changes often between small
/// letters, capitals and digits.
bool looks_generated(std::string_view text);
bool has_file_ending(std::string_view word);
/// $NAME, ${NAME}, $(command), {{ name }}, <name>, %NAME% and their like.
bool is_reference(std::string_view value);
/// "1.2.3", "^4.0.0-beta.1", ">=2".
bool is_version_range(std::string_view value);
bool is_path_or_url(std::string_view value);
/// Hooks and scanners spell out what secrets look like.
bool is_regular_expression(std::string_view value);
/// As in "fix token: refresh it" and "if --secret comes with too many keys", where the name and the
/// value are words of a sentence.
bool is_mid_sentence(std::string_view text, size_t name, size_t separator, std::string_view value);

}  // namespace jail::policy
