#include "features/agent_settings/secret_finder.h"

#include <algorithm>
#include <array>

#include "features/agent_settings/interpolation.h"
#include "features/agent_settings/settings.h"
#include "policy/pattern.h"
#include "sys/codec.h"

namespace jail::agent_settings {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr size_t kMaxNameSize = 200;
/// In a command line, a shorter word is a secret only under a secret's name.
constexpr size_t kMinGeneratedSize = 20;
constexpr size_t kMinGeneratedSizeUnderName = 12;
constexpr size_t kMaxPlainWordSize = 24;
constexpr size_t kUuidSize = 36;
/// Within this distance of a private key's opening line, its base64 starts.
constexpr size_t kMaxKeyHeaderSize = 400;
constexpr size_t kMaxFalseKeys = 64;

bool is_among(char c, std::string_view set) { return set.find(c) != kNone; }
bool is_name_letter(char c) { return sys::is_alphanumeric(c) || is_among(c, "_-."); }
bool is_token_letter(char c) { return sys::is_alphanumeric(c) || is_among(c, "_-+"); }
bool holds(std::string_view text, std::string_view part) { return text.find(part) != kNone; }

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

/// True if digits and capitals are strewn over `word` as they are in no name.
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

bool is_uuid(std::string_view word) {
  return word.size() == kUuidSize && word[8] == '-' && word[13] == '-' && word[23] == '-';
}

/// What a rule says of a tool, whose name may well be that of a secret: get_token = "deny".
bool is_verdict(std::string_view value) {
  constexpr std::array<std::string_view, 14> kWords = {
      "allow", "ask",     "deny",   "forbidden", "prompt",  "approve",  "auto",
      "never", "exclude", "always", "block",     "enabled", "disabled", "keyring"};
  return std::ranges::find(kWords, value) != kWords.end();
}

/// Deny rules and the hooks that enforce them spell out what secrets look like. That is no secret,
/// and replacing it would lift the restriction.
bool is_pattern_or_code(std::string_view value) {
  return value.empty() || is_among(value.front(), " |;&)[^.\\$") || value.ends_with('*') ||
         value.starts_with('*') || holds(value, ".*") || holds(value, "[A-") ||
         holds(value, "[a-") || holds(value, "[0-") || is_verdict(value);
}

/// Where the shell, or a rule such as Bash(...), would end a value that has no quotes.
size_t unquoted_size(std::string_view value) {
  const size_t size = std::min({value.find_first_of(";|`"), value.find("&&"), value.size()});
  return value.substr(0, size).find_last_not_of(')') + 1;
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

/// Adds `found`, which was found in `part` of `text`.
void add_within(Spans& spans, const Spans& found, std::string_view part, std::string_view text) {
  const auto offset = static_cast<size_t>(part.data() - text.data());
  for (const Span& span : found) spans.push_back({span.begin + offset, span.end + offset});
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

/// What scripts spell out: an alphabet, git's ids of no commit and of the empty tree, and a
/// checksum to compare with. `token` lies at `at` in `text`.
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
      if (is_host || is_pin || is_plain_value || (is_uuid(token) && scheme == kNone) ||
          is_constant(token, text, whole.begin + run.begin))
        return;
      spans.push_back({whole.begin + run.begin, whole.begin + run.end});
    });
  });
}

std::string_view unquoted(std::string_view text) {
  text = sys::trim(text);
  if (text.empty() || !is_among(text.front(), "\"'")) return text;
  size_t end = 1;
  while (end < text.size() && text[end] != text.front()) end += text[end] == '\\' ? 2 : 1;
  return text.substr(1, end - 1);
}

struct Pair {
  std::string_view name;
  std::string_view rest;  ///< All that follows the separator.
};

/// Reads NAME: or NAME= at the start of `text`. The name may be quoted.
std::optional<Pair> pair_at(std::string_view text) {
  const size_t begin = text.starts_with('"') || text.starts_with('\'') ? 1 : 0;
  size_t end = begin;
  while (end < std::min(text.size(), kMaxNameSize) && is_name_letter(text[end])) ++end;
  const size_t separator = text.substr(0, end + begin + 8).find_first_not_of(" \t", end + begin);
  if (end == begin || separator == kNone || !is_among(text[separator], ":=") ||
      text.substr(separator, 3) == "://")
    return {};
  return Pair{text.substr(begin, end - begin), text.substr(separator + 1)};
}

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

/// A value without quotes ends with its line, at a comment, or where the list's next pair starts.
std::string_view bare_value(std::string_view rest) {
  size_t end = 0;
  for (; end < rest.size() && !is_among(rest[end], "\r\n"); ++end) {
    const std::string_view after = rest.substr(end + 1, kMaxNameSize);
    if (rest[end] == ' ' && after.starts_with('#')) break;
    if (rest[end] == ',' && pair_at(without_indent(after))) break;
    if (rest[end] == '\\' && after.starts_with('n')) break;
  }
  return sys::trim(rest.substr(0, end));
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
    // What was taken for such a key's body has still to be searched.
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

Spans SecretFinder::in_pairs(std::string_view text) const {
  Spans spans = in_text(text, Place::setting);
  for (size_t at = 0; at < text.size();) {
    const bool starts_word =
        at == 0 || !is_name_letter(text[at - 1]) || (at > 1 && text.substr(at - 2, 2) == "\\n");
    const auto pair = starts_word ? pair_at(text.substr(at)) : std::nullopt;
    const std::string_view rest = pair ? without_indent(pair->rest) : "";
    if (rest.empty() || is_among(rest.front(), "{[")) {
      ++at;
      continue;
    }
    // A list within a list is read from its start, and not by recursion.
    if (place_of(pair->name, "") == Place::variable) {
      at = static_cast<size_t>(rest.data() - text.data());
      if (is_among(text[at], "\"'")) ++at;
      continue;
    }
    const std::string_view value =
        is_among(rest.front(), "\"'") ? unquoted(rest) : bare_value(rest);
    const bool is_command = place_of("", pair->name) == Place::command;
    if (value.empty()) {
      ++at;
      continue;
    }
    add_within(spans, in_value(pair->name, value, is_command ? Place::command : Place::variable),
               value, text);
    at = static_cast<size_t>(value.data() - text.data()) + value.size();
  }
  // The arguments of a command, which have no names of their own.
  std::string_view option;
  for_each_run(
      text, [](char c) { return !is_among(c, " \t\r\n\"',[]"); },
      [&](const Span& run) {
        const std::string_view word = run.in(text);
        if (option.starts_with("--") && !word.starts_with('-') && !is_pattern_or_code(word))
          add_within(spans, in_value(option, word, Place::command), word, text);
        option = word;
      });
  return merged(std::move(spans));
}

Spans SecretFinder::in_yaml(std::string_view text) const {
  struct Key {
    size_t indent;
    std::string_view name;
  };
  std::vector<Key> above;
  std::string_view option;
  // YAML forbids tabs in an indent, and with them the keys above a value cannot be told.
  const bool has_tabs = holds(text, "\n\t") || holds(text, "\r\t") || holds(text, " \t");
  Spans spans = has_tabs ? in_pairs(text) : in_text(text, Place::setting);
  for_each_run(
      text, [](char c) { return c != '\n' && c != '\r'; },
      [&](const Span& run) {
        const std::string_view line = run.in(text);
        const size_t indent = line.find_first_not_of(" \t\r");
        if (indent == kNone) return;
        if (line[indent] == '#')
          return add_within(spans, in_text(line, Place::command), line, text);
        const bool is_item = line.substr(indent, 2) == "- ";
        // A list's items may start in the column of its key.
        const size_t column = is_item ? indent + 2 : indent;
        while (!above.empty() && above.back().indent >= column) above.pop_back();
        const auto name_above = [&](size_t levels) {
          return above.size() < levels ? std::string_view() : above[above.size() - levels].name;
        };

        std::string_view rest = without_indent(line.substr(column));
        const auto pair = pair_at(rest);
        const bool is_key = pair && *(pair->rest.data() - 1) == ':' &&
                            (pair->rest.empty() || is_among(pair->rest.front(), " \t\r"));
        if (is_key) {
          above.push_back({column, pair->name});
          rest = without_indent(pair->rest);
        }
        // An anchor or a tag comes before the value.
        if (rest.starts_with('&') || rest.starts_with('!'))
          rest = without_indent(rest.substr(std::min(rest.find(' '), rest.size())));
        const std::string_view value =
            rest.starts_with('"') || rest.starts_with('\'') ? unquoted(rest) : bare_value(rest);
        const std::string_view before = std::exchange(option, is_key ? "" : value);
        if (value.empty() || is_among(rest.front(), "|>#*")) return;
        if (is_among(rest.front(), "{[") || above.empty())
          return add_within(spans, in_pairs(rest), rest, text);
        const Place place = place_of(name_above(2), name_above(1));
        const bool is_argument = !is_key && before.starts_with('-') && !value.starts_with('-');
        add_within(spans, in_value(is_argument ? before : name_above(1), value, place), value,
                   text);
      });
  return merged(std::move(spans));
}

}  // namespace jail::agent_settings
