#include "policy/value_shapes.h"

#include <algorithm>
#include <array>

#include "sys/codec.h"

namespace jail::policy {
namespace {

/// True if `count` words in lower case start at `at`, each behind one space.
bool are_plain_words(std::string_view text, size_t at, size_t count) {
  for (; count > 0; --count) {
    if (at >= text.size() || text[at] != ' ') return false;
    const size_t end = skip_while(text, at + 1, sys::is_lower);
    if (end == at + 1) return false;
    at = end;
  }
  return true;
}

}  // namespace

bool looks_generated(std::string_view text) {
  const auto class_of = [](char c) { return sys::is_digit(c) ? 0 : sys::is_upper(c) ? 1 : 2; };
  size_t run = 0;
  size_t changes = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    run = sys::is_alphanumeric(text[i]) ? run + 1 : 0;
    if (run > 1 && class_of(text[i]) != class_of(text[i - 1])) ++changes;
    if (run >= kMinTokenBytes) return true;
  }
  return text.size() >= kMinTokenBytes && changes >= 4;
}

bool has_file_ending(std::string_view word) {
  const size_t dot = word.rfind('.');
  return dot != std::string_view::npos && dot + 1 < word.size() && word.size() - dot <= 5 &&
         skip_while(word, dot + 1, sys::is_lower) == word.size();
}

bool is_reference(std::string_view value) {
  if (value.find("${") != std::string_view::npos || value.find("{{") != std::string_view::npos)
    return true;
  if (value.starts_with('$') && value.size() > 1) {
    const std::string_view name = value.substr(1);
    return name.front() == '(' || name.starts_with("env:") ||
           std::ranges::all_of(
               name, [](char c) { return sys::is_upper(c) || sys::is_digit(c) || c == '_'; }) ||
           std::ranges::all_of(name, [](char c) { return sys::is_lower(c) || c == '_'; });
  }
  constexpr std::array<std::string_view, 6> kBrackets = {"<>", "{}", "[]", "%%", "@@", "``"};
  return value.starts_with("%(") || value == "%s" ||
         std::ranges::any_of(kBrackets, [&](std::string_view pair) {
           return value.starts_with(pair.front()) && value.ends_with(pair.back());
         });
}

bool is_version_range(std::string_view value) {
  const size_t digits = value.find_first_not_of("^~<>=v");
  const size_t dot =
      digits == std::string_view::npos ? value.size() : skip_while(value, digits, sys::is_digit);
  if (dot == digits || dot - digits > 4) return false;
  if (dot == value.size()) return true;
  return value[dot] == '.' && dot + 1 < value.size() &&
         (sys::is_digit(value[dot + 1]) || value[dot + 1] == 'x');
}

bool is_path_or_url(std::string_view value) {
  // Base64 may start with a slash too.
  return value.starts_with("./") || value.starts_with("../") || value.starts_with("~/") ||
         (value.starts_with('/') &&
          (value.find_first_of("._-") != std::string_view::npos || !looks_generated(value))) ||
         value.find("://") != std::string_view::npos;
}

bool is_regular_expression(std::string_view value) {
  constexpr std::array<std::string_view, 11> kSigns = {
      "(?i)", "\\s*[", "\\s*=", "\\S+", "\\w+", "\\w{", "\\d{", "A-Z]", "a-z]", "0-9]", "[A-Z"};
  return std::ranges::any_of(kSigns,
                             [&](auto sign) { return value.find(sign) != std::string_view::npos; });
}

bool is_mid_sentence(std::string_view text, size_t name, size_t separator, std::string_view value) {
  // Of the options, only this one often takes no value.
  if (text.substr(name).starts_with("--secret ")) return are_plain_words(text, separator, 5);
  const size_t end = separator + 2 + value.size();
  return text.substr(separator, 2) == ": " && name > 1 && text[name - 1] == ' ' &&
         sys::is_lower(text[name - 2]) && std::ranges::all_of(value, sys::is_lower) &&
         end + 1 < text.size() && text[end] == ' ' && sys::is_lower(text[end + 1]);
}

}  // namespace jail::policy
