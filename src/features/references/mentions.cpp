#include "features/references/mentions.h"

#include <algorithm>

#include "sys/codec.h"

namespace jail::references {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

bool is_path_character(char c) {
  return sys::is_alphanumeric(c) || static_cast<unsigned char>(c) >= 0x80 ||
         std::string_view("_./~-+").find(c) != std::string_view::npos;
}

sys::Strings lines_of(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return sys::split(text, '\n');
}

void add_imports(std::string_view line, sys::Strings& paths) {
  bool is_code = false;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '`') is_code = !is_code;
    const bool starts_word = at == 0 || is_blank(line[at - 1]) || line[at - 1] == '*';
    if (is_code || line[at] != '@' || !starts_word) continue;
    std::string path;
    for (++at; at < line.size() && !is_blank(line[at]); ++at) {
      if (line.substr(at).starts_with("\\ ")) ++at;
      path += line[at];
    }
    // What follows "#" is a heading in the file.
    path.resize(std::min(path.find_first_of("#*"), path.size()));
    if (!path.empty()) paths.push_back(std::move(path));
  }
}

void add_names(std::string_view line, std::set<std::string>& names) {
  for (size_t at = 0; at < line.size(); ++at) {
    const size_t begin = at;
    while (at < line.size() && is_path_character(line[at])) ++at;
    const std::string_view before = line.substr(0, begin);
    const std::string_view word = line.substr(begin, at - begin);
    const size_t slash = word.find('/');
    if (before.ends_with('$')) {
      if (slash != std::string_view::npos)
        names.insert((word.starts_with("HOME/") ? "~" : ".") + std::string(word.substr(slash)));
      continue;
    }
    if (word.empty()) continue;
    if (slash == 0 && (before.ends_with("HOME}") || before.ends_with("HOME\""))) {
      names.insert("~" + std::string(word));
      continue;
    }
    names.emplace(word);
    // As in "$(dirname "$0")"/x, ${DIR}/x and __dirname + "/x".
    if (slash == 0 && begin > 0 && std::string_view(")}\"'").find(before.back()) != word.npos)
      names.insert("." + std::string(word));
  }
}

}  // namespace

sys::Strings imports_in(std::string_view markdown) {
  sys::Strings paths;
  if (markdown.find('@') == std::string_view::npos) return paths;
  std::string fence;
  for (const auto& whole : lines_of(markdown)) {
    const std::string_view line = sys::trim(whole);
    if (!fence.empty()) {
      if (line.starts_with(fence)) fence.clear();
    } else if ((line.starts_with("```") || line.starts_with("~~~")) &&
               line.rfind('`') + 1 <= line.find_first_not_of(line[0])) {
      fence = line.substr(0, line.find_first_not_of(line[0]));
    } else {
      add_imports(line, paths);
    }
  }
  return paths;
}

std::set<std::string> names_in_script(std::string_view script) {
  std::set<std::string> names;
  for (const auto& whole : lines_of(script)) {
    const std::string_view line = sys::trim(whole);
    if (!line.starts_with('#') && !line.starts_with("//")) add_names(line, names);
  }
  return names;
}

}  // namespace jail::references
