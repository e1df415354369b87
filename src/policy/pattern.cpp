#include "policy/pattern.h"

#include <fnmatch.h>

#include <algorithm>
#include <span>

#include "sys/error.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::policy {
namespace {

using Parts = std::span<const std::string>;
constexpr std::string_view kAnyDepth = "**";
constexpr std::string_view kSpecial = "*?[\\";

/// Which prefixes of `pattern` can match all of `names`. It uses dynamic programming, because an
/// untrusted project could supply a pattern that makes backtracking take exponential time.
std::vector<bool> reachable(Parts pattern, Parts names) {
  std::vector<bool> at(pattern.size() + 1);
  const auto skip_empty_spans = [&] {
    // A closing ** means everything inside, not the directory itself.
    for (size_t i = 0; i + 1 < pattern.size(); ++i) {
      if (at[i] && pattern[i] == kAnyDepth) at[i + 1] = true;
    }
  };
  at[0] = true;
  skip_empty_spans();
  for (const auto& name : names) {
    std::vector<bool> next(at.size());
    for (size_t i = 0; i < pattern.size(); ++i) {
      if (!at[i]) continue;
      if (pattern[i] == kAnyDepth) next[i] = true;
      if (matches_name(pattern[i], name)) next[i + 1] = true;
    }
    at = std::move(next);
    skip_empty_spans();
  }
  return at;
}

}  // namespace

bool matches_name(const std::string& pattern, const std::string& name) {
  // Most names fail on a literal first or last letter, and a search tries very many.
  const auto differs = [](char wanted, char actual) {
    return wanted != actual && wanted != ']' && kSpecial.find(wanted) == std::string_view::npos;
  };
  if (!pattern.empty() && !name.empty() &&
      (differs(pattern.front(), name.front()) || differs(pattern.back(), name.back()))) {
    return false;
  }
  return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool has_wildcard(std::string_view text) {
  return text.find_first_of(kSpecial) != std::string_view::npos;
}

std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (kSpecial.find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

std::string rooted_pattern(const std::string& path, const std::string& root) {
  return "/" + literal_pattern(sys::relative_to(path, root));
}

void check_pattern(const std::string& text) {
  const auto refuse = [&](std::string_view problem, const std::string& fix) {
    throw sys::Error(sys::format("the pattern {} {}", text, problem), fix);
  };
  if (text.starts_with('!')) refuse("is negated", "put it in unhide, without the !");
  if (sys::contains(sys::split(text, '/'), ".."))
    refuse("has a .. in it", "write the path in full");
  if (sys::trim(text) != text) refuse("starts or ends with a space", "remove it, or write [ ]");
  if (text.ends_with('\\')) refuse("ends in a backslash", "separate folders with /");
  const size_t bracket = text.rfind('[');
  if (bracket != std::string::npos && text.find(']', bracket) == std::string::npos &&
      (bracket == 0 || text[bracket - 1] != '\\')) {
    refuse("has a [ without a ]", "close it, or write \\[ for the character");
  }
  if (const size_t brace = text.find('{');
      brace != std::string::npos && text.find(',', brace) != std::string::npos) {
    refuse("has alternatives in braces", "give one pattern for each");
  }
}

PathPattern::PathPattern(std::string root, std::string_view pattern)
    : root_(std::move(root)),
      parts_(sys::split(pattern, '/')),
      directories_only_(pattern.ends_with('/')) {
  const bool tied = parts_.size() != 1 || pattern.starts_with('/');
  std::erase(parts_, ".");
  if (!tied) parts_.emplace(parts_.begin(), kAnyDepth);
}

bool PathPattern::is_unbounded() const { return sys::contains(parts_, kAnyDepth); }

bool PathPattern::matches(const std::string& path, bool is_directory) const {
  if ((directories_only_ && !is_directory) || !sys::is_within(path, root_)) return false;
  // The last name rules out nearly every path, and costs no splitting.
  if (path.size() > root_.size() && !path.ends_with('/') && !may_match_name(sys::name_of(path)))
    return false;
  return reachable(parts_, sys::split(sys::relative_to(path, root_), '/')).back();
}

bool PathPattern::covers(const std::string& path, bool is_directory) const {
  if (!sys::is_within(path, root_)) return false;
  if (parts_.empty()) return path != root_ || matches(path, is_directory);
  std::string name;
  for (size_t begin = root_.size(), end = 0; begin < path.size(); begin = end + 1) {
    end = std::min(path.find('/', begin), path.size());
    if (end > begin && may_match_name(name.assign(path, begin, end - begin)) &&
        matches(path.substr(0, end), is_directory || end < path.size()))
      return true;
  }
  return false;
}

bool PathPattern::may_match_beneath(const std::string& directory) const {
  if (!sys::is_within(directory, root_)) return sys::is_within(root_, directory);
  const auto at = reachable(parts_, sys::split(sys::relative_to(directory, root_), '/'));
  return std::find(at.begin(), at.end() - 1, true) != at.end() - 1;
}

bool PathPattern::is_begun_by(const std::string& directory) const {
  const auto first_name =
      std::ranges::find_if(parts_, [](auto& part) { return part != kAnyDepth; });
  if (parts_.end() - first_name < 2 || !sys::is_within(directory, root_)) return false;
  const auto at = reachable(parts_, sys::split(sys::relative_to(directory, root_), '/'));
  return std::find(at.begin() + (first_name - parts_.begin()) + 1, at.end() - 1, true) !=
         at.end() - 1;
}

bool PathPattern::may_match_name(const std::string& name) const {
  return parts_.empty() || matches_name(parts_.back(), name);
}

const Origin* covering(const Patterns& patterns, const std::string& path, bool is_directory) {
  for (const auto& pattern : patterns) {
    if (pattern.value.covers(path, is_directory)) return &pattern.origin;
  }
  return nullptr;
}

}  // namespace jail::policy
