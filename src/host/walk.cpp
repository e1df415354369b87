#include "host/walk.h"

#include <fcntl.h>

#include "sys/path.h"

namespace jail::host {
namespace {

size_t both_ends_of(const std::string& name) {
  return (static_cast<unsigned char>(name.front()) * 31U +
          static_cast<unsigned char>(name.back())) %
         1024;
}

/// True for a path in a .git folder. As in gitignore, no pattern applies there: an unguard pattern
/// such as "hooks" would otherwise expose git's own hooks.
bool is_in_dot_git(const std::string& path, const std::string& root) {
  return path.find("/.git") != std::string::npos &&
         sys::contains(sys::split(sys::relative_to(path, root), '/'), ".git");
}

std::string simple_form_of(const std::string& pattern) {
  const bool is_simple = pattern.find('/') == std::string::npos && pattern != "." &&
                         !policy::has_wildcard(pattern.substr(pattern.starts_with('*') ? 1 : 0));
  return is_simple ? pattern : "";
}

}  // namespace

PatternSet::PatternSet(const policy::List<std::string>& written, const std::string& root) {
  const auto is_plain = [](char c) { return !policy::has_wildcard({&c, 1}) && c != ']'; };
  for (const auto& [text, origin] : written) {
    patterns_.push_back({policy::PathPattern(root, text), origin});
    sys::Strings parts = sys::split(text, '/');
    std::erase(parts, ".");
    simple_forms_.push_back(simple_form_of(text));
    const std::string name = parts.empty() ? "*" : parts.back();
    if (is_plain(name.front()) && is_plain(name.back())) {
      both_letters_.set(both_ends_of(name));
    } else if (is_plain(name.front())) {
      first_letters_.set(static_cast<unsigned char>(name.front()));
    } else {
      is_plain(name.back()) ? last_letters_.set(static_cast<unsigned char>(name.back()))
                            : last_letters_.set();
    }
  }
}

const policy::Sourced<policy::PathPattern>* PatternSet::match(const std::string& folder,
                                                              const std::string& name,
                                                              bool is_directory) const {
  if (!both_letters_[both_ends_of(name)] &&
      !first_letters_[static_cast<unsigned char>(name.front())] &&
      !last_letters_[static_cast<unsigned char>(name.back())])
    return nullptr;
  for (size_t i = 0; i < patterns_.size(); ++i) {
    const std::string_view simple = simple_forms_[i];
    const policy::PathPattern& pattern = patterns_[i].value;
    if (simple.empty() ? !pattern.may_match_name(name)
                       : !(simple[0] == '*' ? name.ends_with(simple.substr(1)) : name == simple))
      continue;
    const std::string path = sys::join_path(folder, name);
    if (simple.empty() ? pattern.matches(path, is_directory)
                       : sys::is_within(folder, pattern.root()))
      return is_in_dot_git(path, pattern.root()) ? nullptr : &patterns_[i];
  }
  return nullptr;
}

bool PatternSet::covers(const std::string& path, bool is_directory) const {
  if (patterns_.empty() || path == "/" || !sys::is_within(path, patterns_.front().value.root()))
    return false;
  return match(sys::parent_of(path), sys::name_of(path), is_directory) != nullptr ||
         covers(sys::parent_of(path), true);
}

int64_t nanoseconds(const timespec& time) { return time.tv_sec * 1000000000 + time.tv_nsec; }

void regain_access(const std::string& path, mode_t rights) {
  const sys::Fd fd = sys::try_open(AT_FDCWD, path, O_PATH);
  const mode_t mode = fd ? sys::stat_of(fd.get()).st_mode : rights;
  if ((mode & rights) != rights) ::chmod(sys::proc_path(fd.get()).c_str(), (mode & 07777) | rights);
}

}  // namespace jail::host
