// The part of SecretFinder that reads names and values out of YAML and out of lists of pairs.
#include "features/agent_settings/secret_finder.h"

#include <algorithm>
#include <utility>

#include "features/agent_settings/words.h"

namespace jail::agent_settings {
namespace {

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
