// Splits the text of a setting into words, and tells their shapes, for SecretFinder. The process
// that makes the plan runs it. The text is untrusted.
#pragma once

#include <string_view>

#include "features/agent_settings/secret_finder.h"
#include "sys/codec.h"

namespace jail::agent_settings {

constexpr size_t kNone = std::string_view::npos;
constexpr size_t kMaxNameSize = 200;

inline bool is_among(char c, std::string_view set) { return set.find(c) != kNone; }
inline bool is_name_letter(char c) { return sys::is_alphanumeric(c) || is_among(c, "_-."); }
inline bool is_token_letter(char c) { return sys::is_alphanumeric(c) || is_among(c, "_-+"); }
inline bool holds(std::string_view text, std::string_view part) { return text.find(part) != kNone; }

/// Calls `visit` with each longest run of letters that pass `test`.
template <class Test, class Visit>
void for_each_run(std::string_view text, Test test, Visit visit) {
  for (size_t begin = 0; begin < text.size(); ++begin) {
    size_t end = begin;
    while (end < text.size() && test(text[end])) ++end;
    if (end > begin) visit(Span{begin, end});
    begin = end;
  }
}

/// True if `word` mixes digits and capitals more than a name does.
bool is_generated(std::string_view word);
/// True for the verdict of a permission rule, whose key may look like the name of a secret:
/// get_token = "deny".
bool is_verdict(std::string_view value);
/// Deny rules and the hooks that enforce them spell out what secrets look like. That is no secret,
/// and replacing it would lift the restriction.
bool is_pattern_or_code(std::string_view value);
Spans merged(Spans spans);
/// Adds `found`, which was found in `part` of `text`.
void add_within(Spans& spans, const Spans& found, std::string_view part, std::string_view text);

}  // namespace jail::agent_settings
