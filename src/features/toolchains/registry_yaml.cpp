// The YAML part of registry_formats.h. It runs in the process that makes the plan, on the user's
// own files, and on a few that a command could have written.
#include <algorithm>

#include "features/toolchains/registry_formats.h"
#include "host/document.h"
#include "sys/codec.h"

namespace jail::toolchains {
namespace {

constexpr size_t kMaxYamlDepth = 16;

bool is_quote(char c) { return c == '"' || c == '\''; }

policy::Value yaml_scalar(std::string_view written) {
  policy::Value value = text_value("", unquoted(written));
  if (value.text.empty() || is_quote(sys::trim(written).front())) return value;
  if (value.text == "null" || value.text == "~") return {};
  if (const std::string word = sys::lower(value.text); word == "true" || word == "false")
    return {.type = policy::Value::Type::boolean, .text = word};
  if (std::ranges::all_of(value.text, sys::is_digit)) value.type = policy::Value::Type::number;
  return value;
}

/// Where the word at the start of `text` ends: at one of `enders`, or at the colon after a key.
size_t end_of_word(std::string_view text, std::string_view enders) {
  if (!text.empty() && is_quote(text[0]))
    return std::min(text.find(text[0], 1), text.size() - 1) + 1;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool ends_key = text[at] == ':' && sys::trim(text.substr(at + 1, 1)).empty();
    if (ends_key || enders.find(text[at]) != std::string_view::npos) return at;
  }
  return text.size();
}

class YamlReader {
 public:
  explicit YamlReader(std::string_view text) : rest_(text) {}

  /// Reads lines for as long as they are indented by `least` or more.
  policy::Value block(size_t least, size_t depth) {
    policy::Value value;
    for (size_t indent = next_line(); !rest_.empty(); indent = next_line()) {
      const bool is_item = rest_.substr(indent).starts_with("- ");
      // A list may be level with its key.
      if (indent + (is_item ? 1 : 0) < least) break;
      rest_.remove_prefix(indent);
      if (rest_.starts_with('{') || rest_.starts_with('[')) return flow(depth);
      if (is_item) {
        value.type = policy::Value::Type::list;
        value.items.push_back(yaml_scalar(take(rest_.find('\n')).substr(2)));
        continue;
      }
      std::string key = unquoted(take(end_of_word(rest_, " \t\r\n")));
      take(rest_.find_first_not_of(": \t"));
      value.items.push_back(member(indent, depth));
      value.items.back().key = std::move(key);
    }
    return value;
  }

 private:
  std::string_view take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// Skips empty lines and comments. Returns the indentation of the line after them.
  size_t next_line() {
    while (!rest_.empty()) {
      const std::string_view line = sys::trim(rest_.substr(0, rest_.find('\n')));
      if (!line.empty() && line[0] != '#' && line != "---") return rest_.find_first_not_of(" \t");
      take(rest_.find('\n'));
      take(1);
    }
    return 0;
  }

  policy::Value member(size_t indent, size_t depth) {
    if (rest_.starts_with('{') || rest_.starts_with('[')) return flow(depth);
    const std::string_view line = sys::trim(take(rest_.find('\n')));
    if (depth >= kMaxYamlDepth) return {};
    if (line.empty() || line[0] == '#') return block(indent + 1, depth + 1);
    if (line[0] != '|' && line[0] != '>') return yaml_scalar(line);
    while (next_line() > indent) take(rest_.find('\n'));
    return {};
  }

  policy::Value flow(size_t depth) {
    policy::Value value;
    if (take(1) == "[") value.type = policy::Value::Type::list;
    std::string key;
    for (take(rest_.find_first_not_of(" \t\r\n,")); !rest_.empty() && depth < kMaxYamlDepth;
         take(rest_.find_first_not_of(" \t\r\n,"))) {
      if (rest_[0] == '#') {
        take(rest_.find('\n'));
        continue;
      }
      if (rest_[0] == '}' || rest_[0] == ']') {
        take(1);
        break;
      }
      const bool nests = rest_[0] == '{' || rest_[0] == '[';
      policy::Value item = nests ? flow(depth + 1) : yaml_scalar(take(end_of_word(rest_, ",]}\n")));
      if (rest_.starts_with(':')) {
        take(1);
        key = item.text;
      } else {
        item.key = std::exchange(key, "");
        value.items.push_back(std::move(item));
      }
    }
    return value;
  }

  std::string_view rest_;
};

}  // namespace

policy::Value parse_yaml(const std::string& text) {
  policy::Value root = YamlReader(text).block(0, 0);
  return root.type == policy::Value::Type::table ? root : policy::Value();
}

/// Strings and lists on one line are spelled in YAML as in TOML.
std::string print_yaml(const policy::Value& table, const std::string& indent) {
  std::string text;
  for (const auto& item : table.items) {
    const bool is_plain = sys::percent_encode(item.key) == item.key;
    text += indent + (is_plain ? item.key : host::print_toml_value(text_value("", item.key)));
    text += item.type == policy::Value::Type::table ? ":\n" + print_yaml(item, indent + "  ")
                                                    : ": " + host::print_toml_value(item) + "\n";
  }
  return text;
}

}  // namespace jail::toolchains
