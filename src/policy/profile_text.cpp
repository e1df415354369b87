#include "policy/profile_text.h"

#include <algorithm>
#include <map>

#include "policy/toml_text.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::policy {
namespace {

std::string comment_line(const std::string& text) {
  return text.empty() ? "#\n" : "# " + sys::printable(text) + "\n";
}

}  // namespace

void ProfileText::add(const Item& item, const std::string& comment) {
  if (sys::printable(item.value.text) != item.value.text)
    throw sys::Error("it holds characters that cannot be shown");
  Policy unused;
  apply(item, unused);
  const auto same = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.item.key == item.key &&
           (!adds_up(item) || entry.item.value.text == item.value.text);
  });
  if (same == entries_.end()) {
    entries_.push_back({item, comment});
  } else if (!adds_up(item)) {
    *same = {item, comment};
  }
}

void ProfileText::note(const std::string& title, const std::string& line) {
  auto group = std::ranges::find(notes_, title, [](const auto& entry) { return entry.first; });
  if (group == notes_.end()) group = notes_.insert(group, {title, {}});
  if (!sys::contains(group->second, line)) group->second.push_back(line);
}

std::string ProfileText::key_text(const std::string& key) const {
  const std::string name = key.substr(key.find('.') + 1);
  std::string lines;
  for (const auto& [item, comment] : entries_) {
    if (item.key != key) continue;
    const std::string end = comment.empty() ? "\n" : "  " + comment_line(comment);
    if (!adds_up(item)) return sys::format("{} = {}{}", name, to_toml(item.value), end);
    lines += sys::format("  {},{}", to_toml(item.value), end);
  }
  return lines.empty() ? "" : sys::format("{} = [\n{}]\n", name, lines);
}

std::string ProfileText::str() const {
  std::string text;
  for (const auto& line : heading_) text += comment_line(line);
  text += "schema = 1\n";
  std::map<std::string, std::string> tables;
  for (const auto& key : known_keys()) {
    if (const std::string lines = key_text(key); !lines.empty())
      tables[key.substr(0, key.find('.'))] += lines;
  }
  for (const auto& [name, lines] : tables) text += sys::format("\n[{}]\n{}", name, lines);
  for (const auto& [title, lines] : notes_) {
    text += "\n" + comment_line(title);
    for (const auto& line : lines) text += comment_line("  " + line);
  }
  return text;
}

}  // namespace jail::policy
