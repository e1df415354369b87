#include "host/walk.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <deque>

#include "host/listings.h"
#include "sys/faults.h"
#include "sys/path.h"

namespace jail::host {
namespace {

constexpr size_t kFolderCost = 20;
constexpr size_t kBytesPerName = 32;  // Roughly what a name adds to a directory's size.
constexpr size_t kPlainBudget = 3000;
constexpr size_t kAgentBudget = 100000;
constexpr int kDepth = 8;

struct Pending {
  std::string path;
  int depth;
};

/// Calls stat on folders. It keeps the last parent open, as most folders are siblings of the one
/// before.
class FolderStat {
 public:
  bool inspect(const std::string& path, struct stat& info) {
    const size_t name = path.rfind('/') + 1;
    if (!parent_ || std::string_view(path).substr(0, name) != parent_path_) {
      parent_path_ = path.substr(0, name);
      parent_ = sys::try_open(AT_FDCWD, parent_path_, O_PATH | O_DIRECTORY);
      if (!parent_) return false;
    }
    if (::fstatat(parent_.get(), &path[name], &info, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0)
      return true;
    sys::throw_if_fault("inspect", path);
    return false;
  }

 private:
  std::string parent_path_;
  sys::Fd parent_;
};

size_t both_ends_of(const std::string& name) {
  return (static_cast<unsigned char>(name.front()) * 31U +
          static_cast<unsigned char>(name.back())) %
         1024;
}

/// True for a path in a .git folder. As in gitignore, no pattern applies there: an unguard pattern
/// such as "hooks" would otherwise expose git's own hooks.
bool is_in_dot_git(const std::string& path, const std::string& root) {
  return sys::contains(sys::split(sys::relative_to(path, root), '/'), ".git");
}

std::vector<sys::Entry> probe(const std::string& folder, const sys::Strings& names) {
  std::vector<sys::Entry> entries;
  const sys::Fd dir = sys::try_open(AT_FDCWD, folder, O_PATH | O_DIRECTORY);
  for (const auto& name : std::set(names.begin(), names.end())) {
    if (const auto info = sys::stat_at(dir.get(), name))
      entries.push_back({name, static_cast<unsigned char>(IFTODT(info->st_mode))});
  }
  return entries;
}

}  // namespace

PatternSet::PatternSet(const policy::List<std::string>& written, const std::string& root) {
  const auto is_plain = [](char c) { return !policy::has_wildcard({&c, 1}) && c != ']'; };
  for (const auto& [text, origin] : written) {
    patterns_.push_back({policy::PathPattern(root, text), origin});
    sys::Strings parts = sys::split(text, '/');
    std::erase(parts, ".");
    for (const auto& part : parts) {
      if (!policy::has_wildcard(part)) literal_names_.push_back(part);
    }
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
  for (const auto& pattern : patterns_) {
    if (pattern.value.may_match_name(name) &&
        pattern.value.matches(sys::join_path(folder, name), is_directory))
      return is_in_dot_git(sys::join_path(folder, name), pattern.value.root()) ? nullptr : &pattern;
  }
  return nullptr;
}

bool PatternSet::covers(const std::string& path, bool is_directory) const {
  if (patterns_.empty() || path == "/" || !sys::is_within(path, patterns_.front().value.root()))
    return false;
  return match(sys::parent_of(path), sys::name_of(path), is_directory) != nullptr ||
         covers(sys::parent_of(path), true);
}

Reach reach_at_start(const policy::List<std::string>& skip, bool for_agent) {
  return {.budget = for_agent ? kAgentBudget : kPlainBudget,
          .depth = kDepth,
          .skip = policy::without_origins(skip)};
}

void walk(const std::string& root, const Reach& reach, const std::function<void(Folder&)>& visit) {
  size_t spent = 0;
  FolderStat folder_stat;
  for (std::deque<Pending> queue = {{root, 0}}; !queue.empty() && spent < reach.budget;
       queue.pop_front()) {
    const auto& [path, depth] = queue.front();
    struct stat info {};
    if (depth > reach.depth || !folder_stat.inspect(path, info)) continue;

    const bool is_small = static_cast<size_t>(info.st_size) / kBytesPerName <= reach.budget / 2;
    Folder folder{path, is_small ? list_folder(path, info) : probe(path, reach.probe)};
    spent += kFolderCost + folder.entries.size();
    visit(folder);
    for (const auto& entry : folder.entries) {
      if (entry.type == DT_DIR && entry.name != ".git" && !sys::contains(reach.skip, entry.name))
        queue.push_back({sys::join_path(path, entry.name), depth + 1});
    }
  }
}

int64_t nanoseconds(const timespec& time) { return time.tv_sec * 1000000000 + time.tv_nsec; }

void regain_access(const std::string& path, mode_t rights) {
  const sys::Fd fd = sys::try_open(AT_FDCWD, path, O_PATH);
  const mode_t mode = fd ? sys::stat_of(fd.get()).st_mode : rights;
  if ((mode & rights) != rights) ::chmod(sys::proc_path(fd.get()).c_str(), (mode & 07777) | rights);
}

}  // namespace jail::host
