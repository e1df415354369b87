#include "policy/secret_text.h"

#include <algorithm>
#include <array>
#include <utility>

#include "policy/pattern.h"
#include "policy/value_shapes.h"
#include "sys/codec.h"
#include "sys/text.h"

namespace jail::policy {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
/// A candidate is judged by this many bytes, which keeps the time linear.
constexpr size_t kJudgedBytes = 256;
constexpr size_t kMaxUserInfoBytes = 2048;
constexpr size_t kMaxSecretNameBytes = 80;
constexpr size_t kMinLiteralBytes = 4;
constexpr std::array<std::string_view, 4> kAuthSchemes = {"bearer ", "basic ", "token ", "bot "};

bool is_space_or_tab(char c) { return c == ' ' || c == '\t'; }
bool is_quote_mark(char c) { return c == '"' || c == '\''; }
bool is_word_letter(char c) { return sys::is_alphanumeric(c) || c == '_' || c == '-' || c == '.'; }

constexpr size_t kFilterLetters = 3;

/// A hash of the letters at `text`, whatever their case.
size_t filter_bit(const char* text) {
  const auto letter = [&](size_t i) { return static_cast<unsigned char>(text[i]) | 0x20U; };
  return (letter(0) * 961 + letter(1) * 31 + letter(2)) % 4096;
}

/// "apiKey", "API_KEY" and "--api-key" all become "api_key".
std::string in_snake_case(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('-'), name.size()));
  std::string out;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && sys::is_upper(name[i]) && sys::is_lower(name[i - 1])) out += '_';
    out += sys::is_alphanumeric(name[i]) ? name[i] : '_';
  }
  return sys::lower(out);
}

size_t after_auth_scheme(std::string_view text, size_t at) {
  const std::string start = sys::lower(text.substr(at, 8));
  for (const std::string_view scheme : kAuthSchemes) {
    if (start.starts_with(scheme)) return at + scheme.size();
  }
  return at;
}

/// The name that ends before `separator`, or "".
std::string_view name_before(std::string_view text, size_t separator) {
  size_t end = separator;
  if (text[separator] == '=' || text[separator] == ':') {
    while (end > 0 && is_space_or_tab(text[end - 1])) --end;
    if (end > 0 && is_quote_mark(text[end - 1])) --end;
    if (end > 0 && text[end - 1] == '\\') --end;  // JSON within a string.
  }
  size_t begin = end;
  while (begin > 0 && end - begin < kMaxSecretNameBytes && is_word_letter(text[begin - 1])) --begin;
  const std::string_view name = text.substr(begin, end - begin);
  if (text[separator] == '>') return begin > 0 && text[begin - 1] == '<' ? name : "";
  if (text[separator] == ' ') return name.starts_with("--") ? name : "";
  return name;
}

/// Where the value that starts at `begin` ends. `closers` are the letters that end it.
size_t end_of_value(std::string_view text, size_t begin, std::string_view closers) {
  size_t at = begin;
  for (; at < text.size() && text[at] != '\n' && text[at] != '\r' && text[at] != '\0' &&
         closers.find(text[at]) == kNowhere;
       ++at) {
    if (text[at] == '\\' && at + 1 < text.size() && is_quote_mark(text[at + 1])) ++at;
  }
  return at;
}

size_t end_of_private_key(std::string_view text, size_t body) {
  constexpr std::string_view kDashes = "-----";
  const size_t last_line = text.find("-----END", body);
  const size_t dashes =
      last_line == kNowhere ? kNowhere : text.find(kDashes, last_line + kDashes.size());
  return dashes == kNowhere ? text.size() : dashes + kDashes.size();
}

}  // namespace

std::string_view describe(SecretSpan::Kind kind) {
  constexpr std::array<std::string_view, 4> kWords = {
      "a private key", "a token", "a password in a URL", "a value under a secret's name"};
  return kWords.at(static_cast<size_t>(kind));
}

SecretMatcher::SecretMatcher(TextPatterns patterns) : patterns_(std::move(patterns)) {
  for (const auto* list : {&patterns_.private_keys, &patterns_.tokens}) {
    for (const auto& [prefix, origin] : *list)
      prefix.size() < kFilterLetters ? openings_.set() : openings_.set(filter_bit(prefix.data()));
  }
  for (const auto* list : {&patterns_.names, &patterns_.random_names}) {
    for (const auto& [name, origin] : *list) {
      const std::string ending = name.substr(name.size() - std::min(name.size(), kFilterLetters));
      const bool is_plain =
          ending.size() == kFilterLetters && std::ranges::all_of(ending, sys::is_alphanumeric);
      is_plain ? endings_.set(filter_bit(ending.data())) : endings_.set();
    }
  }
}

SecretMatcher::NameRule SecretMatcher::rule_for(std::string_view name) const {
  if (name.empty() ||
      (name.size() >= kFilterLetters && !endings_[filter_bit(&name[name.size() - kFilterLetters])]))
    return {};
  const std::string written(name);
  const std::string snake = in_snake_case(name);
  const auto first_in = [&](const List<std::string>& list) -> const Origin* {
    for (const auto& [pattern, origin] : list) {
      if (matches_name(pattern, sys::is_upper(pattern.back()) ? written : snake)) return &origin;
    }
    return nullptr;
  };
  NameRule rule{first_in(patterns_.names)};
  if (rule.origin == nullptr) rule = {first_in(patterns_.random_names), true};
  return rule.origin == nullptr || first_in(patterns_.not_names) != nullptr ? NameRule{} : rule;
}

bool SecretMatcher::is_secret_name(std::string_view name) const {
  return rule_for(name).origin != nullptr;
}

bool SecretMatcher::is_dummy(std::string_view value) const {
  const std::string lower = sys::lower(value.substr(0, kJudgedBytes));
  return std::ranges::any_of(patterns_.not_values, [&](const auto& pattern) {
    return matches_name(pattern.value, lower);
  });
}

bool SecretMatcher::is_literal(std::string_view value) const {
  value = value.substr(0, kJudgedBytes);
  if (value.size() < kMinLiteralBytes || is_reference(value) || is_version_range(value) ||
      is_path_or_url(value) || is_regular_expression(value) ||
      std::ranges::none_of(value, sys::is_alphanumeric))
    return false;
  const bool names_variable =
      std::ranges::all_of(value, [](char c) { return sys::is_upper(c) || c == '_'; }) &&
      is_secret_name(value);
  const bool only_opens_key = std::ranges::any_of(
      patterns_.private_keys, [&](const auto& opening) { return opening.value == value; });
  return !names_variable && !only_opens_key && !is_dummy(value);
}

bool SecretMatcher::is_secret(std::string_view name, std::string_view value) const {
  const NameRule rule = rule_for(name);
  const std::string_view bare = value.substr(after_auth_scheme(value, 0));
  return (rule.origin != nullptr && is_literal(bare) &&
          (!rule.needs_random_value || looks_generated(bare))) ||
         find(value);
}

std::optional<SecretSpan> SecretMatcher::prefixed_at(std::string_view text, size_t at) const {
  const std::string_view rest = text.substr(at);
  const auto opens = [&](const std::string& prefix) {
    return prefix[0] == rest[0] && rest.starts_with(prefix);
  };
  for (const auto& [opening, origin] : patterns_.private_keys) {
    // A program that reads keys has the opening line alone, in quotes or in a pattern.
    if (opens(opening) && rest.size() > opening.size() &&
        std::string_view("\"'`|)*").find(rest[opening.size()]) == kNowhere) {
      return SecretSpan{SecretSpan::Kind::private_key, at,
                        end_of_private_key(text, at + opening.size()), origin};
    }
  }
  for (const auto& [prefix, origin] : patterns_.tokens) {
    if (!opens(prefix)) continue;
    const std::string_view judged = rest.substr(prefix.size(), kJudgedBytes);
    const std::string_view tail = judged.substr(0, skip_while(judged, 0, is_word_letter));
    if (!looks_generated(tail) || has_file_ending(tail) || is_dummy(tail)) continue;
    size_t end = skip_while(text, at + prefix.size(), is_word_letter);
    while (text[end - 1] == '.') --end;
    return SecretSpan{SecretSpan::Kind::token, at, end, origin};
  }
  return {};
}

std::optional<SecretSpan> SecretMatcher::url_password_at(std::string_view text,
                                                         size_t colon) const {
  const size_t start = colon + 3;
  std::string_view authority = text.substr(start, kMaxUserInfoBytes);
  authority = authority.substr(0, authority.find_first_of("/ \t\r\n\"'\\"));
  const size_t at_sign = authority.rfind('@');
  const size_t divider = authority.find(':');
  if (at_sign == kNowhere || divider == kNowhere || divider + 1 >= at_sign) return {};
  const std::string_view password = authority.substr(divider + 1, at_sign - divider - 1);
  if (is_reference(password) || is_dummy(password) || authority.starts_with("[^")) return {};
  // In https://TOKEN:x-oauth-basic@host, the token is where the user's name would be.
  const size_t begin = looks_generated(authority.substr(0, divider)) &&
                               password.size() < kMinTokenBytes && password.starts_with('x')
                           ? start
                           : start + divider + 1;
  return SecretSpan{SecretSpan::Kind::url_password, begin, start + at_sign, {}};
}

std::optional<SecretSpan> SecretMatcher::named_value_at(std::string_view text,
                                                        size_t separator) const {
  const std::string_view name = name_before(text, separator);
  const NameRule rule = rule_for(name);
  if (rule.origin == nullptr) return {};

  size_t begin = separator + 1;
  if (text.substr(separator, 2) == "=>" || text.substr(separator, 2) == ":=") ++begin;
  begin = skip_while(text, begin, is_space_or_tab);
  if (begin == text.size() || text[begin] == text[separator]) return {};
  const auto name_at = static_cast<size_t>(name.data() - text.data());
  const bool is_in_query = name_at > 0 && (text[name_at - 1] == '?' || text[name_at - 1] == '&');
  std::string_view closers = is_in_query ? " \t\"'&#" : " \t\"'";
  bool is_bare = false;
  if (text[separator] == '>') {
    closers = "<";
  } else if (text.substr(begin, 2) == "\\\"") {
    closers = "\\";
    begin += 2;
  } else if (is_quote_mark(text[begin])) {
    closers = text.substr(begin++, 1);
    // This quote closes a string that ends in the name, as in: grep "password=" FILE
    if (name_at > 0 && text[name_at - 1] == closers.front() && name_at + name.size() == separator)
      return {};
  } else {
    is_bare = true;
  }
  begin = after_auth_scheme(text, begin);
  // A private key has spaces and several lines, so it does not end where another value would.
  if (auto key = begin < text.size() ? prefixed_at(text, begin) : std::nullopt;
      key && key->kind == SecretSpan::Kind::private_key)
    return key;

  const std::string_view judged = text.substr(0, begin + kJudgedBytes);
  std::string_view value = judged.substr(begin, end_of_value(judged, begin, closers) - begin);
  const bool is_cut = begin + value.size() == judged.size();
  if (is_bare) {
    value = value.substr(0, value.find_last_not_of(",;") + 1);
    // The start of a table, a list or the next option, a YAML tag or alias, or a call.
    if (value.find_first_of("{[(<") == 0 || value.starts_with("--") || value.starts_with("!!") ||
        value.ends_with('(') || (value.find('(') != kNowhere && value.ends_with(')')) ||
        is_mid_sentence(text, name_at, separator, value))
      return {};
  }
  // Words with spaces between them are a label or a description.
  const bool is_prose = value.find(' ') != kNowhere && !sys::lower(name).ends_with("phrase") &&
                        !sys::lower(name).ends_with("cookie") &&
                        std::ranges::none_of(value, sys::is_digit);
  if (is_prose || !is_literal(value) || in_snake_case(value) == in_snake_case(name) ||
      (rule.needs_random_value && !looks_generated(value)))
    return {};
  return SecretSpan{SecretSpan::Kind::named_value, begin,
                    is_cut ? end_of_value(text, begin, closers) : begin + value.size(),
                    *rule.origin};
}

std::optional<SecretSpan> SecretMatcher::find(std::string_view text, size_t from) const {
  bool is_in_option = false;
  for (size_t at = from; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '=' || c == ':' || c == '>' || (c == ' ' && is_in_option)) {
      auto found =
          text.substr(at, 3) == "://" ? url_password_at(text, at) : named_value_at(text, at);
      if (found) return found;
      is_in_option = false;
    } else if (at + kFilterLetters < text.size() && openings_[filter_bit(&text[at])] &&
               (at == 0 || c == '-' || !sys::is_alphanumeric(text[at - 1]) ||
                (at > 1 && text[at - 2] == '\\'))) {
      if (auto found = prefixed_at(text, at)) return found;
    }
    if (c == '-') is_in_option = true;
  }
  return {};
}

std::vector<SecretSpan> SecretMatcher::find_all(std::string_view text) const {
  std::vector<SecretSpan> spans;
  while (auto span = find(text, spans.empty() ? 0 : spans.back().end))
    spans.push_back(std::move(*span));
  return spans;
}

std::string SecretMatcher::redact(std::string_view text, std::string_view replacement) const {
  std::string out;
  size_t done = 0;
  while (const auto span = find(text, done)) {
    out.append(text.substr(done, span->begin - done)).append(replacement);
    done = span->end;
  }
  return out.append(text.substr(done));
}

}  // namespace jail::policy
