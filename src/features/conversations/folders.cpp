#include "features/conversations/folders.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>

#include "host/distrust.h"
#include "policy/pattern.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/hash.h"
#include "sys/path.h"
#include "sys/uuid.h"

namespace jail::conversations {
namespace {

constexpr const char* kDirectorySlug = "$DIRECTORY_SLUG";
constexpr const char* kRepositorySlug = "$REPOSITORY_SLUG";

void collect_files(int folder, const std::string& path, std::span<const std::string> patterns,
                   std::vector<FoundFile>& found) {
  const sys::Fd here = sys::try_open(folder, path.empty() ? "." : path, O_RDONLY | O_DIRECTORY);
  if (!here || patterns.empty()) return;
  for (const auto& entry : sys::read_directory(here.get())) {
    if (!policy::matches_name(patterns[0], entry.name)) continue;
    FoundFile file{path.empty() ? entry.name : path + "/" + entry.name, {}};
    if (patterns.size() > 1) {
      collect_files(folder, file.name, patterns.subspan(1), found);
    } else if (::fstatat(here.get(), entry.name.c_str(), &file.info, AT_SYMLINK_NOFOLLOW) == 0) {
      found.push_back(std::move(file));
    }
  }
}

/// The name that an agent gives to the folder for `path`. Agents make it in JavaScript, so it has a
/// character for each UTF-16 unit. A long name is cut, and gets the path's hashCode() as Java
/// defines it, in base 36.
std::string slug_of(const std::string& path) {
  constexpr size_t kMaxSize = 200;
  std::string slug;
  uint32_t hash = 0;
  const auto add_unit = [&](uint32_t unit) {
    slug += unit < 0x80 && sys::is_alphanumeric(static_cast<char>(unit)) ? static_cast<char>(unit)
                                                                         : '-';
    hash = hash * 31 + unit;
  };
  for (size_t at = 0; at < path.size();) {
    uint32_t point = static_cast<uint8_t>(path[at++]);
    if (point >= 0xc0) {
      point &= point >= 0xf0 ? 0x07 : point >= 0xe0 ? 0x0f : 0x1f;
      while (at < path.size() && (path[at] & 0xc0) == 0x80)
        point = point << 6 | (path[at++] & 0x3f);
    }
    if (point > 0xffff) add_unit(0xd7c0 + (point >> 10));
    add_unit(point > 0xffff ? 0xdc00 + (point & 0x3ff) : point);
  }
  if (slug.size() <= kMaxSize) return slug;
  std::array<char, 16> digits{};
  std::to_chars(digits.begin(), digits.end(), std::abs(int64_t{static_cast<int32_t>(hash)}), 36);
  return slug.substr(0, kMaxSize) + "-" + digits.data();
}

/// The folders on this machine that have `slug`.
sys::Strings folders_with_slug(const std::string& slug) {
  sys::Strings found;
  for (sys::Strings pending = {"/"}; !pending.empty();) {
    const std::string folder = std::move(pending.back());
    pending.pop_back();
    for (const auto& [name, type] : sys::list_directory(AT_FDCWD, folder)) {
      if (type != DT_DIR) continue;
      const std::string path = sys::join_path(folder, name);
      const std::string start = slug_of(path);
      if (start == slug) found.push_back(path);
      if (slug.starts_with(start + "-")) pending.push_back(path);
    }
  }
  return found;
}

/// The first string under `key`, at any depth. A history has thousands of large first records, so
/// they are searched and not parsed. Within a string, the quotes around the key would be escaped.
std::string first_value(int file, const std::string& key) {
  constexpr size_t kMaxHead = size_t{64} << 20;
  const std::string label = "\"" + key + "\":";
  for (size_t size = 4096; size <= kMaxHead; size *= 4) {
    const std::string head = read_range(file, 0, size);
    const size_t at = head.find(label);
    const size_t begin = at == std::string::npos ? at : head.find('"', at + label.size());
    size_t end = begin == std::string::npos ? head.size() : begin + 1;
    while (end < head.size() && head[end] != '"') end += head[end] == '\\' ? 2 : 1;
    if (end < head.size()) {
      const auto value = nlohmann::json::parse(head.substr(begin, end + 1 - begin), nullptr, false);
      return value.is_string() ? value.get<std::string>() : "";
    }
    if (head.size() < size) break;
  }
  return {};
}

}  // namespace

std::vector<FoundFile> find_files(int folder, const std::string& pattern) {
  std::vector<FoundFile> found;
  collect_files(folder, "", sys::split(pattern, '/'), found);
  std::ranges::stable_sort(found, std::greater(), &FoundFile::modified);
  return found;
}

sys::Fd open_regular(int folder, const std::string& name, int flags) {
  const auto info = sys::stat_at(folder, name);
  sys::Fd file = info && !S_ISREG(info->st_mode)
                     ? sys::Fd()
                     : sys::open_at(folder, name, flags | O_NONBLOCK | O_NOCTTY);
  if (!file || !S_ISREG(sys::stat_of(file.get()).st_mode))
    throw sys::Error("it is not a regular file");
  return file;
}

std::string read_range(int file, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  const ssize_t got =
      sys::retry([&] { return ::pread(file, bytes.data(), size, static_cast<off_t>(offset)); });
  if (got < 0) sys::throw_errno("read", "it");
  bytes.resize(static_cast<size_t>(got));
  return bytes;
}

std::string uuid_in(std::string_view path) {
  for (size_t end = path.size(); end >= sys::kUuidSize; --end) {
    const std::string_view part = path.substr(end - sys::kUuidSize, sys::kUuidSize);
    if (sys::is_uuid(part)) return std::string(part);
  }
  return {};
}

std::string Folders::expand(const std::string& folder) const {
  return sys::replace_all(sys::replace_all(folder, kDirectorySlug, slug_of(directory_)),
                          kRepositorySlug, slug_of(plan_.project->identity()));
}

std::string Folders::marked(const Location& location, int top, const std::string& folder) const {
  if (location.marker.empty()) return folder;
  for (const auto& entry : sys::list_directory(top, folder)) {
    const std::string path = folder + "/" + entry.name;
    if (sys::trim(sys::read_file_at(top, path + "/" + location.marker).value_or("")) == directory_)
      return path;
  }
  return folder + "/project-" + sys::sha256_hex(directory_).substr(0, 16);
}

std::string Folders::on_host(const Location& location) const {
  const sys::Resolved folder = plan_.paths.host_copy(expand(location.folder));
  if (folder.real.empty() || hide_.reason(folder.real, true) != nullptr ||
      (!folder.links.empty() && host::Distrust(plan_.paths).planted_link(folder) != nullptr))
    return {};
  return marked(location, AT_FDCWD, folder.real);
}

std::string Folders::inside(const Location& location, int home) const {
  return marked(location, home, expand(location.folder).substr(2));
}

void Folders::mark(const Location& location, int folder) const {
  if (!location.marker.empty() && !sys::stat_at(folder, location.marker))
    sys::replace_file(folder, location.marker, directory_);
}

bool Folders::is_hidden(const std::string& real_path) const {
  return hide_.reason(real_path, false) != nullptr;
}

bool Folders::is_own(const LogKind& kind, int file) const {
  if (kind.directory_key.empty()) return true;
  const std::string directory = first_value(file, kind.directory_key);
  return directory.starts_with('/') &&
         sys::is_within(sys::normalize(directory), plan_.paths.project()) &&
         hide_.reason(directory, true) == nullptr;
}

std::string Folders::sharer_of(const Location& location) const {
  constexpr size_t kMaxLookedAt = 200;
  const bool by_repository = location.folder.find(kRepositorySlug) != std::string::npos;
  if (!by_repository && location.folder.find(kDirectorySlug) == std::string::npos) return {};
  const std::string own = by_repository ? plan_.project->identity() : directory_;
  for (const auto& [kind, origin] : plan_.settings<Settings>().logs) {
    const std::string path = Folders(plan_, hide_, own).on_host(kind.location);
    const sys::Fd folder = sys::try_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
    if (!folder || kind.directory_key.empty()) continue;
    std::vector<FoundFile> files = find_files(folder.get(), kind.location.files);
    files.resize(std::min(files.size(), kMaxLookedAt));
    for (const FoundFile& found : files) {
      if (!S_ISREG(found.info.st_mode)) continue;
      const sys::Fd file = open_regular(folder.get(), found.name, O_RDONLY);
      std::string other = first_value(file.get(), kind.directory_key);
      if (other != own && !sys::is_within(other, plan_.paths.project()) &&
          slug_of(other) == slug_of(own))
        return other;
    }
  }
  // The other project's conversations may have expired, so its directory is also looked for on
  // disk.
  for (auto& other : by_repository ? folders_with_slug(slug_of(own)) : sys::Strings()) {
    // The agent takes a folder within a work tree for that work tree.
    const std::string top = host::work_tree_of(other + "/.git", "/");
    if (other != own && (top == other || top == "/")) return other;
  }
  return {};
}

}  // namespace jail::conversations
