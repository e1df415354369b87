#include "git/config.h"

#include <algorithm>
#include <utility>

#include "sys/format.h"

namespace jail::git {
namespace {

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_name_char(char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '-'; }
bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

class Parser {
 public:
  explicit Parser(std::string_view text)
      : text_(text), at_(text.starts_with("\xef\xbb\xbf") ? 3 : 0) {}

  std::optional<Config> run() {
    if (text_.find('\0') != std::string_view::npos) return {};
    while (at_ < text_.size()) {
      const size_t begin = at_;
      const char c = next();
      if (c == '#' || c == ';') {
        skip_line();
      } else if (c == '[') {
        if (!read_header(begin)) return {};
      } else if (!is_space(c) && !read_entry(c, begin)) {
        return {};
      }
    }
    return std::move(config_);
  }

 private:
  /// CRLF and the end of the text both read as a newline.
  char next() {
    if (at_ >= text_.size()) return '\n';
    if (text_.substr(at_, 2) == "\r\n") ++at_;
    return text_[at_++];
  }

  void skip_line() {
    while (next() != '\n') {
    }
  }

  bool read_header(size_t begin) {
    std::string name;
    char c = next();
    for (; is_name_char(c) || c == '.'; c = next()) name += c;
    name = sys::lower(name);
    if (name.empty() || name.starts_with('.')) return false;
    if (c != ']') {
      if (!is_space(c)) return false;
      while (is_space(c) && c != '\n') c = next();
      if (c != '"') return false;
      name += '.';
      while ((c = next()) != '"') {
        if (c == '\\') c = next();
        if (c == '\n') return false;
        name += c;
      }
      if (next() != ']') return false;
    }
    config_.headers.push_back({name, "", begin, at_});
    return true;
  }

  bool read_entry(char c, size_t begin) {
    if (!is_letter(c) || config_.headers.empty()) return false;
    std::string name;
    for (; is_name_char(c); c = next()) name += c;
    while (c == ' ' || c == '\t') c = next();
    const auto value = c == '\n' ? "true" : (c == '=' ? read_value() : std::nullopt);
    if (!value) return false;
    begin = text_.find_last_not_of(" \t", begin - 1) + 1;
    config_.entries.push_back(
        {config_.headers.back().key + "." + sys::lower(name), *value, begin, at_});
    return true;
  }

  std::optional<std::string> read_value() {
    std::string value;
    std::string spaces;
    bool quoted = false;
    for (char c = next(); c != '\n'; c = next()) {
      if (!quoted && (c == '#' || c == ';')) {
        skip_line();
        break;
      }
      if (!quoted && is_space(c)) {
        if (!value.empty()) spaces += ' ';
        continue;
      }
      value += std::exchange(spaces, "");
      if (c == '"') {
        quoted = !quoted;
      } else if (c != '\\') {
        value += c;
      } else if (!read_escape(value)) {
        return {};
      }
    }
    return quoted ? std::nullopt : std::optional(value);
  }

  bool read_escape(std::string& value) {
    const char c = next();
    // Refuse a line continuation at the end of the text: it would swallow whatever is appended.
    if (c == '\n') return at_ < text_.size();
    const size_t index = std::string_view("ntb\\\"").find(c);
    if (index != std::string_view::npos) value += "\n\t\b\\\""[index];
    return index != std::string_view::npos;
  }

  std::string_view text_;
  size_t at_;
  Config config_;
};

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') result += '\\';
    result += c == '\n' ? 'n' : c;
  }
  return result;
}

std::string prefix_of(const std::string& key) { return key.substr(0, key.rfind('.')); }

std::string print_header(const std::string& key) {
  if (prefix_of(key) == section_of(key)) return sys::format("[{}]\n", section_of(key));
  return sys::format("[{} \"{}\"]\n", section_of(key), escaped(subsection_of(key)));
}

std::string print_line(const std::string& key, const std::string& value) {
  const bool plain =
      value == sys::trim(value) && value.find_first_of("#;\t\r") == std::string::npos;
  return sys::format("\t{0} = {1}{2}{1}\n", variable_of(key), plain ? "" : "\"", escaped(value));
}

void insert_lines(std::string& text, size_t at, const std::string& lines) {
  text.insert(at, (at > 0 && text[at - 1] != '\n' && !lines.empty() ? "\n" : "") + lines);
}

void drop_empty_headers(std::string& text, const std::string& prefix) {
  const Config config = parse_config(text).value();
  size_t next = text.size();
  for (auto header = config.headers.rbegin(); header != config.headers.rend(); ++header) {
    if (header->key == prefix &&
        sys::trim(std::string_view(text).substr(header->end, next - header->end)).empty()) {
      text.erase(header->begin, next - header->begin);
    }
    next = header->begin;
  }
}

void set_values(std::string& text, const std::string& key, const sys::Strings& values) {
  std::string lines;
  for (const auto& value : values) lines += print_line(key, value);
  const Config config = parse_config(text).value();
  // Edit from the end, so that the offsets stay valid. The new values replace the key's last entry,
  // or else go at the end of its section.
  const bool present = std::any_of(config.entries.begin(), config.entries.end(),
                                   [&](auto& e) { return e.key == key; });
  for (auto entry = config.entries.rbegin(); entry != config.entries.rend(); ++entry) {
    if (entry->key == key) {
      text.erase(entry->begin, entry->end - entry->begin);
      insert_lines(text, entry->begin, std::exchange(lines, ""));
    } else if (!present && prefix_of(entry->key) == prefix_of(key)) {
      insert_lines(text, entry->end, std::exchange(lines, ""));
    }
  }
  if (!lines.empty()) insert_lines(text, text.size(), print_header(key) + lines);
  if (values.empty()) drop_empty_headers(text, prefix_of(key));
}

}  // namespace

std::optional<Config> parse_config(std::string_view text) { return Parser(text).run(); }

Settings settings_of(const Config& config) {
  Settings settings;
  for (const auto& entry : config.entries) settings[entry.key].push_back(entry.value);
  return settings;
}

std::optional<Settings> settings_in(const std::optional<std::string>& text) {
  const auto config = text ? parse_config(*text) : std::nullopt;
  return config ? std::optional(settings_of(*config)) : std::nullopt;
}

std::string value_of(const Settings& settings, const std::string& key) {
  const auto found = settings.find(key);
  return found == settings.end() || found->second.empty() ? "" : found->second.back();
}

Settings changes_between(const Settings& before, const Settings& after) {
  Settings changes;
  for (const auto& [key, values] : before) {
    if (!after.contains(key)) changes[key] = {};
  }
  for (const auto& [key, values] : after) {
    if (!before.contains(key) || before.at(key) != values) changes[key] = values;
  }
  return changes;
}

sys::Strings keys_between(const std::optional<std::string>& before,
                          const std::optional<std::string>& after) {
  sys::Strings keys;
  for (const auto& change : changes_between(settings_in(before).value_or(Settings()),
                                            settings_in(after).value_or(Settings())))
    keys.push_back(change.first);
  return keys;
}

std::string with_changes(std::string text, const Settings& changes) {
  for (const auto& [key, values] : changes) set_values(text, key, values);
  return text;
}

std::string print_entry(const std::string& key, const std::string& value) {
  return print_header(key) + print_line(key, value);
}

std::string section_of(const std::string& key) { return key.substr(0, key.find('.')); }
std::string variable_of(const std::string& key) { return key.substr(key.rfind('.') + 1); }

std::string subsection_of(const std::string& key) {
  const size_t first = key.find('.');
  const size_t last = key.rfind('.');
  return first == last ? "" : key.substr(first + 1, last - first - 1);
}

}  // namespace jail::git
