#include "features/agent_settings/interpolation.h"

#include <algorithm>

#include "sys/codec.h"

namespace jail::agent_settings {
namespace {

bool is_variable_letter(char c) { return sys::is_alphanumeric(c) || c == '_'; }

/// The reference at the start of `text`, whose length goes to `size`.
std::optional<Reference> reference_at(std::string_view text, size_t& size) {
  constexpr std::pair<std::string_view, Syntax> kOpenings[] = {
      {"${", Syntax::braces}, {"{env:", Syntax::env}, {"{file:", Syntax::file}};
  for (const auto& [opening, syntax] : kOpenings) {
    if (!text.starts_with(opening)) continue;
    const size_t end = text.find_first_of("{}", opening.size());
    if (end == std::string_view::npos || text[end] != '}') return {};
    size = end + 1;
    const std::string inner(text.substr(opening.size(), end - opening.size()));
    const size_t split = syntax == Syntax::braces ? inner.find(":-") : std::string::npos;
    Reference found{syntax, inner.substr(0, split)};
    if (split != std::string::npos) found.otherwise = inner.substr(split + 2);
    if (syntax != Syntax::file && !is_variable_name(found.name)) return {};
    return found;
  }
  if (!text.starts_with('$')) return {};
  for (size = 1; size < text.size() && is_variable_letter(text[size]);) ++size;
  const std::string_view name = text.substr(1, size - 1);
  if (!is_variable_name(name)) return {};
  return Reference{Syntax::dollar, std::string(name)};
}

}  // namespace

bool is_variable_name(std::string_view word) {
  return !word.empty() && !sys::is_digit(word.front()) &&
         std::ranges::all_of(word, is_variable_letter);
}

std::string interpolate(
    std::string_view text,
    const std::function<std::optional<std::string>(const Reference&)>& value_of) {
  std::string result;
  while (!text.empty()) {
    size_t size = 0;
    const std::optional<Reference> found = reference_at(text, size);
    if (!found) size = 1;
    const std::optional<std::string> value = found ? value_of(*found) : std::nullopt;
    result += value ? std::string_view(*value) : text.substr(0, size);
    text.remove_prefix(size);
  }
  return result;
}

}  // namespace jail::agent_settings
