#include "host/loose_json.h"

#include <unistr.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "sys/codec.h"

namespace jail::host {
namespace {

/// True if `text` starts with the escape of a UTF-16 surrogate whose second digit is in `digits`.
bool starts_with_surrogate(std::string_view text, std::string_view digits) {
  return text.size() >= 6 && (text.starts_with("\\ud") || text.starts_with("\\uD")) &&
         digits.find(text[3]) != std::string_view::npos;
}

/// Appends the string that starts at `text[start]`, in double quotes. Returns the index of its
/// closing quote. JavaScript reads half a surrogate pair, and bytes that are not UTF-8, so each
/// becomes U+FFFD.
size_t copy_string(std::string_view text, size_t start, std::string& json) {
  constexpr std::string_view kHigh = "89abAB";
  constexpr std::string_view kLow = "cdefCDEF";
  json += '"';
  size_t i = start + 1;
  while (i < text.size() && text[i] != text[start]) {
    const std::string_view rest = text.substr(i);
    std::string_view piece = rest.substr(0, 1);
    size_t length = 1;
    if (rest[0] == '"') {
      piece = "\\\"";
    } else if (static_cast<unsigned char>(rest[0]) >= 0x80) {
      const int valid = u8_mblen(reinterpret_cast<const uint8_t*>(rest.data()), rest.size());
      length = valid > 0 ? valid : 1;
      piece = valid > 0 ? rest.substr(0, length) : "\\ufffd";
    } else if (rest[0] == '\\') {
      const bool is_high = starts_with_surrogate(rest, kHigh);
      const bool is_pair = is_high && starts_with_surrogate(rest.substr(6), kLow);
      const bool is_lone = !is_pair && (is_high || starts_with_surrogate(rest, kLow));
      length = is_pair ? 12 : is_lone ? 6 : 2;
      piece = is_lone ? "\\ufffd" : rest.starts_with("\\'") ? "'" : rest.substr(0, length);
    } else {
      while (length < rest.size() && static_cast<unsigned char>(rest[length]) < 0x80 &&
             rest[length] != '\\' && rest[length] != '"' && rest[length] != '\'')
        ++length;
      piece = rest.substr(0, length);
    }
    json += piece;
    i += length;
  }
  if (i < text.size()) json += '"';
  return i;
}

/// Takes out comments and trailing commas, and puts keys and strings in double quotes. A list or a
/// table at the greatest depth is emptied. Each value stays on its line.
std::string as_strict_json(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  constexpr std::string_view kEndsWord = " \t\r\n{}[],:/\"'";
  std::string json;
  json.reserve(text.size());
  ptrdiff_t depth = 0;
  size_t deepest_start = 0;
  for (size_t i = text.starts_with("\xef\xbb\xbf") ? 3 : 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == ' ' || c == '\t' || c == '\r') continue;
    if (c == '/' && (text.substr(i, 2) == "//" || text.substr(i, 2) == "/*")) {
      const std::string_view end = text[i + 1] == '*' ? "*/" : "\n";
      const size_t size = std::min(text.find(end, i + 2), text.size()) + end.size() - i;
      json.append(std::ranges::count(text.substr(i, size), '\n'), '\n');
      i += size - 1;
    } else if (c == '"' || c == '\'') {
      i = copy_string(text, i, json);
    } else if (kEndsWord.find(c) == std::string_view::npos) {
      const std::string word(text.substr(i, text.find_first_of(kEndsWord, i) - i));
      i += word.size() - 1;
      const size_t next = text.find_first_not_of(kSpace, i + 1);
      json += next < text.size() && text[next] == ':' ? '"' + word + '"' : word + ' ';
    } else {
      if (c == '}' || c == ']') {
        const size_t last = json.find_last_not_of('\n');
        if (last != std::string::npos && json[last] == ',') json[last] = ' ';
        if (depth-- == policy::kMaxNestingDepth) {
          const auto lines = std::ranges::count(std::string_view(json).substr(deepest_start), '\n');
          json.erase(deepest_start).append(lines, '\n');
        }
      }
      json += c;
      if ((c == '{' || c == '[') && ++depth == policy::kMaxNestingDepth)
        deepest_start = json.size();
    }
  }
  return json;
}

/// The order of the keys in a JSON text.
class KeyOrder {
 public:
  explicit KeyOrder(std::string_view model) {
    const std::string text = as_strict_json(model);
    std::vector<size_t> parents;
    size_t last = 0;
    for (size_t i = 0; i < text.size(); ++i) {
      if (text[i] == '{') parents.push_back(last);
      if (text[i] == '}' && !parents.empty()) parents.pop_back();
      if (text[i] != '"') continue;
      std::string quoted;
      i = copy_string(text, i, quoted);
      const size_t next = text.find_first_not_of('\n', i + 1);
      if (next == std::string::npos || text[next] != ':' || parents.empty()) continue;
      if (const Json key = Json::parse(quoted, nullptr, false); key.is_string())
        last = ranks_.try_emplace({parents.back(), key}, ranks_.size() + 1).first->second;
    }
  }

  /// Keys that the text lacks come last.
  std::string print(const Json& value, size_t parent = 0, const std::string& indent = "") const;

 private:
  /// By the rank of the enclosing key, which is 0 at the top, and the key.
  std::map<std::pair<size_t, std::string>, size_t> ranks_;
};

std::string KeyOrder::print(const Json& value, size_t parent, const std::string& indent) const {
  constexpr auto kReplace = Json::error_handler_t::replace;
  if (!value.is_object() || value.empty())
    return sys::replace_all(value.dump(2, ' ', false, kReplace), "\n", "\n" + indent);
  std::multimap<size_t, std::string> members;
  for (const auto& [key, member] : value.items()) {
    const auto known = ranks_.find({parent, key});
    const size_t rank = known == ranks_.end() ? SIZE_MAX : known->second;
    members.emplace(rank, indent + "  " + Json(key).dump(-1, ' ', false, kReplace) + ": " +
                              print(member, rank, indent + "  "));
  }
  sys::Strings lines;
  for (auto& member : members) lines.push_back(std::move(member.second));
  return "{\n" + sys::join(lines, ",\n") + "\n" + indent + "}";
}

}  // namespace

Json parse_loose_json(std::string_view text) {
  return Json::parse(as_strict_json(text), nullptr, false);
}

std::string why_invalid_json(const std::string& text) {
  const std::string json = as_strict_json(text);
  try {
    if (!Json::parse(json).is_object()) return "is not a JSON object";
  } catch (const Json::parse_error& error) {
    if (error.byte > json.size()) return "is not valid JSON: it ends too early";
    const auto breaks = std::ranges::count(json.substr(0, error.byte - 1), '\n');
    return "is not valid JSON at line " + std::to_string(breaks + 1);
  } catch (const Json::exception&) {
    return "has a number that is too large";
  }
  return "is not valid JSON";
}

std::string print_json_like(const Json& object, std::string_view model) {
  return KeyOrder(model).print(object) + "\n";
}

}  // namespace jail::host
