#include "features/agent_settings/secret_finder.h"

#include <algorithm>
#include <utility>

#include "features/agent_settings/interpolation.h"
#include "features/agent_settings/settings.h"
#include "features/agent_settings/words.h"
#include "policy/pattern.h"
#include "sys/uuid.h"

namespace jail::agent_settings {
namespace {

/// In a command line, a shorter word is a secret only under a secret's name.
constexpr size_t kMinGeneratedSize = 20;
constexpr size_t kMinGeneratedSizeUnderName = 12;
constexpr size_t kMaxPlainWordSize = 24;
/// Within this distance of a private key's opening line, its base64 starts.
constexpr size_t kMaxKeyHeaderSize = 400;
constexpr size_t kMaxFalseKeys = 64;

/// Where the shell, or a rule such as Bash(...), would end a value that has no quotes.
size_t unquoted_size(std::string_view value) {
  const size_t size = std::min({value.find_first_of(";|`"), value.find("&&"), value.size()});
  return value.substr(0, size).find_last_not_of(')') + 1;
}

/// False for a text that only quotes a private key's opening line.
bool has_key_body(std::string_view key) {
  const std::string_view start = key.substr(0, kMaxKeyHeaderSize);
  const auto is_base64 = [](char c) { return sys::is_alphanumeric(c) || is_among(c, "+/"); };
  bool found = false;
  for_each_run(start, is_base64, [&](const Span& run) {
    found = found || (run.end - run.begin >= kMinGeneratedSize && is_generated(run.in(start)));
  });
  return found;
}

/// True for a constant that scripts often have: an alphabet, git's ids of no commit and of the
/// empty tree, and a checksum to compare with. `token` lies at `at` in `text`.
bool is_constant(std::string_view token, std::string_view text, size_t at) {
  constexpr size_t kNearby = 80;
  const std::string_view after = text.substr(at + token.size(), kNearby);
  return holds(sys::lower(token), "abcdefghijklmnopqrstuvwxyz") ||
         token.find_first_not_of('0') == kNone ||
         token == "4b825dc642cb6eb9a060e54bf8d69288fbee4904" ||
         (token.size() == 64 && holds(after.substr(0, after.find('\n')), "sha256sum"));
}

/// The password in the USER:PASSWORD after curl's -u, if `word` is no USER:GROUP.
std::string_view password_in(std::string_view word) {
  const size_t colon = word.find(':');
  if (colon == kNone || sys::is_digit(word.front()) || holds(word, "://")) return {};
  const std::string_view password = word.substr(colon + 1);
  return password.size() < 4 || password == word.substr(0, colon) ? "" : password;
}

bool matches_any(const policy::List<std::string>& patterns, std::string_view name) {
  const std::string lower = sys::lower(name.substr(0, kMaxNameSize));
  return std::ranges::any_of(
      patterns, [&](const auto& pattern) { return policy::matches_name(pattern.value, lower); });
}

/// Keys in a URL's path, positional arguments, and the password after curl's -u.
void add_unnamed(std::string_view text, const policy::List<std::string>& plain_names,
                 Spans& spans) {
  std::string_view previous;
  const auto is_word_letter = [](char c) { return !is_among(c, " \t\r\n\"'"); };
  for_each_run(text, is_word_letter, [&](const Span& whole) {
    const std::string_view word = whole.in(text);
    const std::string_view option = std::exchange(previous, word);
    const size_t scheme = word.find("://");
    if ((option == "-u" || option == "--user") && !is_pattern_or_code(password_in(word)))
      spans.push_back({whole.end - password_in(word).size(), whole.end});
    const size_t path = word.find('/');
    if (scheme == kNone && path != kNone &&
        (path == 0 || is_among(word[path - 1], "=~.})") || word.starts_with('$')))
      return;
    const size_t host = scheme == kNone ? kNone : word.find_first_of("/?", scheme + 3);
    for_each_run(word, is_token_letter, [&](const Span& run) {
      const std::string_view token = run.in(word);
      if (token.size() < kMinGeneratedSize || !is_generated(token)) return;
      const std::string_view before = word.substr(0, run.begin);
      const bool is_user = run.end < word.size() && word[run.end] == '@';
      const bool is_host = scheme != kNone && run.begin > scheme && run.begin < host && !is_user;
      // A commit or a digest that pins a version.
      const bool is_pin = before.ends_with('@') || before.ends_with('#') ||
                          before.ends_with("sha256:") || token.starts_with("sha512-");
      const std::string_view near =
          before.substr(before.size() - std::min(before.size(), kMaxNameSize));
      const std::string_view name = near.substr(near.find_last_of("?&") + 1);
      const bool is_plain_value =
          name.ends_with('=') && matches_any(plain_names, name.substr(0, name.size() - 1));
      if (is_host || is_pin || is_plain_value || (sys::is_uuid(token) && scheme == kNone) ||
          is_constant(token, text, whole.begin + run.begin))
        return;
      spans.push_back({whole.begin + run.begin, whole.begin + run.end});
    });
  });
}

}  // namespace

bool is_plain(std::string_view value) {
  if (std::ranges::all_of(value, sys::is_digit)) return value.size() <= 12;
  bool plain = value.find_first_of("!#%^&") == kNone;
  for_each_run(value, is_token_letter,
               [&](const Span& run) { plain = plain && !is_generated(run.in(value)); });
  for_each_run(value, sys::is_alphanumeric, [&](const Span& run) {
    // Digits belong in a number, in a short name such as "k8s", or at the end, as in "base64".
    const std::string_view piece = run.in(value);
    plain = plain && piece.size() <= kMaxPlainWordSize &&
            (piece.size() <= 5 || std::ranges::all_of(piece, sys::is_digit) ||
             std::ranges::none_of(piece.substr(0, piece.size() - 2), sys::is_digit));
  });
  return plain;
}

bool is_distinctive(std::string_view secret) {
  return secret.size() >= kMinGeneratedSize || (secret.size() >= 8 && !is_plain(secret));
}

bool names_variable(std::string_view parent, std::string_view name, std::string_view value) {
  return ((parent.starts_with("env_") && parent.ends_with("headers")) ||
          name.ends_with("_env_var")) &&
         is_variable_name(value) && is_plain(value);
}

std::string_view without_scheme(std::string_view value) {
  for (const std::string_view scheme : {"bearer ", "token "}) {
    if (sys::lower(value.substr(0, scheme.size())) == scheme) return value.substr(scheme.size());
  }
  return value;
}

SecretFinder::SecretFinder(const policy::Policy& policy)
    : policy_(policy), matcher_(policy.sections.get<policy::TextPatterns>()) {}

Place SecretFinder::place_of(std::string_view parent, std::string_view name) const {
  const AgentSettings& settings = policy_.sections.get<AgentSettings>();
  if (matches_any(settings.variable_keys, parent)) return Place::variable;
  return matches_any(settings.command_keys, name) ? Place::command : Place::setting;
}

bool SecretFinder::is_plain_name(std::string_view name) const {
  return matches_any(policy_.sections.get<AgentSettings>().plain_names, name);
}

Spans SecretFinder::in_text(std::string_view text, Place place) const {
  using Kind = policy::SecretSpan::Kind;
  Spans spans;
  size_t from = 0;
  size_t false_keys = 0;
  while (const std::optional<policy::SecretSpan> next = matcher_.find(text, from)) {
    const policy::SecretSpan& found = *next;
    Span span{found.begin, found.end};
    from = span.end;
    // The text only quotes a key's opening line, so the search goes on within the match.
    if (found.kind == Kind::private_key && !has_key_body(span.in(text)) &&
        ++false_keys <= kMaxFalseKeys) {
      from = span.begin + 1;
      continue;
    }
    if (found.kind == Kind::named_value && !is_among(text[span.begin - 1], "\"'"))
      span.end = span.begin + unquoted_size(span.in(text));
    const std::string_view value = span.in(text);
    const bool is_weak = value.size() < kMinGeneratedSizeUnderName || !is_generated(value) ||
                         holds(value, "(") || holds(value, " ");
    const bool is_false_alarm =
        found.kind == Kind::url_password
            ? value == "*" || (place == Place::prose && is_plain(value))
        : found.kind == Kind::named_value
            ? value.size() < 4 || is_pattern_or_code(value) || (place == Place::prose && is_weak)
            : false;
    if (!is_false_alarm) spans.push_back(span);
  }
  if (place >= Place::command)
    add_unnamed(text, policy_.sections.get<AgentSettings>().plain_names, spans);
  return merged(std::move(spans));
}

bool SecretFinder::is_named_secret(std::string_view name, std::string_view value,
                                   Place place) const {
  // A key that is no plain name is the pattern of a rule.
  if (name.size() > kMaxNameSize || !std::ranges::all_of(name, is_name_letter) || is_verdict(value))
    return false;
  if (matcher_.is_secret_name(name) && matcher_.is_secret(name, value)) return true;
  // As in --auth interactive, or --key name.
  if (name.starts_with("--") && (name.ends_with("auth") || name == "--key" || name == "--keys") &&
      value.find_first_not_of("abcdefghijklmnopqrstuvwxyz-_.,") == kNone && is_plain(value))
    return false;
  return matches_any(policy_.sections.get<AgentSettings>().secret_names, name) &&
         !is_plain_name(name) &&
         (place >= Place::command || (value.size() >= kMinGeneratedSize && is_generated(value)));
}

Spans SecretFinder::in_value(std::string_view name, std::string_view value, Place place) const {
  if (place_of(name, "") == Place::variable) return in_pairs(value);
  const std::string_view bare = without_scheme(value);
  const Spans whole = {{value.size() - bare.size(), value.size()}};
  const bool is_literal = matcher_.is_literal(bare);
  if (is_literal && is_named_secret(name, bare, place)) return whole;
  if ((name == "-u" || name == "--user") && place == Place::command) {
    if (const std::string_view password = password_in(value); matcher_.is_literal(password))
      return {{value.size() - password.size(), value.size()}};
  }
  // A URL under such a name may still have a key in its path.
  if (is_plain_name(name) && (place == Place::variable || !holds(value, "://")))
    return in_text(value, std::min(place, Place::setting));
  if (place != Place::variable) return in_text(value, place);
  const bool is_one_word = std::ranges::count(bare, ' ') < 2 && !bare.starts_with('-');
  return is_literal && is_one_word && !is_plain(bare) ? whole : in_text(value, Place::command);
}

}  // namespace jail::agent_settings
