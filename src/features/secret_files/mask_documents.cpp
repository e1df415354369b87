#include "features/secret_files/mask_documents.h"

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "host/document.h"
#include "sys/codec.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::secret_files {
namespace {

using host::Json;

/// Every placeholder has this in it.
constexpr std::string_view kPlaceholderWord = "jailplaceholder";
/// Each is compared with every element of its list.
constexpr size_t kMaxDocumentPlaceholders = 200;

size_t placeholders_in(const Json& value) {
  if (value.is_string()) return count_placeholders(value.get_ref<const std::string&>());
  size_t count = 0;
  if (!value.is_structured()) return count;
  for (const auto& member : value.items())
    count += count_placeholders(member.key()) + placeholders_in(member.value());
  return count;
}

/// True if `masked` is `real` with placeholders for some parts of it.
bool is_mask_of(std::string_view masked, std::string_view real) {
  const auto in_word = [](char c) { return sys::is_alphanumeric(c) || c == '-' || c == '_'; };
  size_t matched = 0;
  for (size_t from = 0;;) {
    size_t begin = masked.find(kPlaceholderWord, from);
    if (begin == masked.npos) return real.substr(matched).ends_with(masked.substr(from));
    size_t end = begin;
    while (begin > from && in_word(masked[begin - 1])) --begin;
    while (end < masked.size() && in_word(masked[end])) ++end;
    const size_t at = real.find(masked.substr(from, begin - from), matched);
    if (at == real.npos || (from == 0 && at != 0)) return false;
    matched = at + begin - from;
    from = end;
  }
}

/// The option that makes the element at `index` its argument, or null.
Json option_before(const Json& list, size_t index) {
  const bool is_option = index > 0 && list[index - 1].is_string() &&
                         list[index - 1].get_ref<const std::string&>().starts_with('-');
  return is_option ? list[index - 1] : Json();
}

std::optional<Json> with_real_values(const Json& edited, const Json& real);

std::optional<Json> real_element(const Json& edited, size_t index, const Json& real) {
  for (size_t step = 0; step < real.size(); ++step) {
    const size_t other = (index + step) % real.size();
    if (option_before(edited, index) != option_before(real, other)) continue;
    // A placeholder alone fits any string, so something else has to say which.
    const bool is_bare =
        edited[index].is_string() && is_mask_of(edited[index].get<std::string>(), "");
    if (is_bare && option_before(real, other).is_null() &&
        (other != index || edited.size() != real.size()))
      continue;
    if (auto element = with_real_values(edited[index], real[other])) return element;
  }
  return {};
}

std::optional<Json> with_real_values(const Json& edited, const Json& real) {
  if (placeholders_in(edited) == 0) return edited;
  if (edited.type() != real.type()) return {};
  if (edited.is_string()) {
    if (!is_mask_of(edited.get<std::string>(), real.get<std::string>())) return {};
    return real;
  }
  Json result = edited;
  for (size_t index = 0; edited.is_array() && index < edited.size(); ++index) {
    if (placeholders_in(edited[index]) == 0) continue;
    const auto element = real_element(edited, index, real);
    if (!element) return {};
    result[index] = *element;
  }
  if (edited.is_array()) return result;
  for (const auto& [key, value] : edited.items()) {
    if (count_placeholders(key) > 0) return {};
    if (placeholders_in(value) == 0) continue;
    // In {"name": ..., "value": ...} it is the name that makes the value a secret.
    if (key == "value" && edited.value("name", Json()) != real.value("name", Json())) return {};
    const auto member = with_real_values(value, real.value(key, Json()));
    if (!member) return {};
    result[key] = *member;
  }
  return result;
}

std::vector<std::string_view> lines_with_endings(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

struct Substitution {
  size_t position;  ///< In the user's file.
  std::string masked;
  std::string real;
};

/// The strings in which `result` differs from `edited`, with the quotes that the user's file has.
void list_substitutions(const Json& edited, const Json& result, const std::string& host_text,
                        std::vector<Substitution>& list) {
  if (edited.is_string() && edited != result) {
    const bool is_single = host_text.find("'" + result.get<std::string>() + "'") != host_text.npos;
    const auto quoted = [&](const Json& text) {
      return is_single ? "'" + text.get<std::string>() + "'"
                       : text.dump(-1, ' ', false, Json::error_handler_t::replace);
    };
    list.push_back({host_text.find(quoted(result)), quoted(edited), quoted(result)});
  }
  if (!edited.is_structured()) return;
  auto other = result.begin();
  for (const Json& member : edited) list_substitutions(member, *other++, host_text, list);
}

/// A secret that the user has commented out returns with its line.
std::string with_real_comments(std::string_view text, std::string_view host_text) {
  const auto real_lines = lines_with_endings(host_text);
  std::string out;
  for (std::string_view line : lines_with_endings(text)) {
    const size_t at = line.find(kPlaceholderWord);
    const std::string before = " " + std::string(line.substr(0, at));
    if (at != line.npos && (before.find(" #") != line.npos || before.find(" //") != line.npos)) {
      const auto real = std::ranges::find_if(real_lines, std::bind_front(is_mask_of, line));
      if (real != real_lines.end()) line = *real;
    }
    out += line;
  }
  return out;
}

}  // namespace

size_t count_placeholders(std::string_view text) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(kPlaceholderWord, at)) != text.npos; ++at) ++count;
  return count;
}

std::string restore_document(const MaskedEdit& edit, const std::string& host_text) {
  const size_t count = count_placeholders(edit.after);
  if (count == 0) return edit.after;
  const std::string name = sys::lower(edit.name);
  const Json edited = host::parse_document(name, edit.after);
  const Json real = host::parse_document(name, host_text);
  const auto result = edited.is_object() && count <= kMaxDocumentPlaceholders
                          ? with_real_values(edited, real)
                          : std::nullopt;
  if (!result) {
    throw sys::Error(
        sys::format("the change to {} moves a secret's placeholder, or alters the text around it",
                    edit.name),
        "make that change by hand, and discard this one");
  }

  // The text is edited in place, which keeps comments and the order of keys, if that can be shown
  // to give the same document.
  std::vector<Substitution> substitutions;
  list_substitutions(edited, *result, host_text, substitutions);
  std::ranges::stable_sort(substitutions, {}, &Substitution::position);
  std::string text = with_real_comments(edit.after, host_text);
  for (const auto& [position, masked, value] : substitutions) {
    if (const size_t at = text.find(masked); at != text.npos)
      text.replace(at, masked.size(), value);
  }
  if (host::parse_document(name, text) == *result) return text;
  return *result == real ? host_text : host::print_document(name, *result);
}

}  // namespace jail::secret_files
