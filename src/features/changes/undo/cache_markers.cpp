#include "features/changes/undo/cache_markers.h"

#include <fcntl.h>

#include <array>
#include <utility>

#include "features/changes/undo/disk.h"
#include "features/changes/undo/history.h"
#include "host/state.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "sys/resolve.h"

namespace jail::changes::undo {
namespace {

constexpr const char* kCacheTag = "CACHEDIR.TAG";
constexpr std::string_view kCacheTagSignature = "Signature: 8a477f597d28d172789f06886806bc55";
constexpr const char* kVenvMarker = "pyvenv.cfg";
constexpr const char* kPackageMarker = "package.json";
constexpr std::string_view kPackagesFolder = "/node_modules";
constexpr std::array kMarkerNames = {kCacheTag, kVenvMarker, kPackageMarker};
/// In the state folder. Each line has a folder's inode, which a rename keeps, and a marker's name.
/// If the inode is used again, or on another filesystem, a cache is recorded needlessly.
constexpr const char* kDistrustedFile = "made-markers";

std::string marker_line(const std::string& folder, const std::string& name) {
  return sys::format("{} {}", observe(folder).inode, name);
}

/// Only the outermost node_modules counts, or each package in it would have to be remembered.
bool lies_among_packages(const std::string& path) {
  return path.find(std::string(kPackagesFolder) + "/") != std::string::npos;
}

/// The marker that `path` could be, also in a folder that ignores case, or "".
std::string marker_name_of(const std::string& path) {
  const std::string name = sys::lower(sys::name_of(path));
  if (name == kPackageMarker && lies_among_packages(path)) return "";
  for (const char* marker : kMarkerNames) {
    if (name == sys::lower(marker)) return marker;
  }
  return "";
}

bool is_marker(const std::string& path, const std::string& name) {
  if (!observe(path).is_file()) return false;
  if (name != kCacheTag) return true;
  const sys::Fd file = open_file(path);
  std::string start(kCacheTagSignature.size(), '\0');
  return file && ::read(file.get(), start.data(), start.size()) > 0 && start == kCacheTagSignature;
}

}  // namespace

sys::Strings CacheMarkers::names() {
  sys::Strings names;
  for (const char* marker : kMarkerNames) names.push_back(sys::lower(marker));
  return names;
}

bool CacheMarkers::proves_cache(const std::string& folder) {
  return has_trusted(folder, kCacheTag) || has_trusted(folder, kVenvMarker) ||
         (folder.ends_with(kPackagesFolder) && !lies_among_packages(folder) &&
          has_trusted(sys::parent_of(folder), kPackageMarker));
}

bool CacheMarkers::has_trusted(const std::string& folder, const std::string& name) {
  if (!is_marker(sys::join_path(folder, name), name)) return false;
  read_distrusted();
  return !distrusted_.contains(marker_line(folder, name));
}

void CacheMarkers::before(const sandbox::monitor::Write& write) {
  using enum sandbox::monitor::Write::Kind;
  if (write.kind == chmod || write.kind == mkdir || write.kind == rmdir) return;
  note_write(write.path, write.kind != unlink);
  if (write.kind != rename && write.kind != exchange) return;
  note_write(write.source, write.kind == exchange);
  // A folder that is given the name of a cache is none.
  const auto note_folder = [&](const std::string& from, const std::string& to) {
    if (to.ends_with(kPackagesFolder) && !lies_among_packages(to) && observe(from).is_folder())
      distrust(sys::parent_of(to), kPackageMarker);
  };
  note_folder(write.source, write.path);
  if (write.kind == exchange) note_folder(write.path, write.source);
}

void CacheMarkers::note_write(const std::string& path, bool gives_content) {
  const std::string name = marker_name_of(path);
  if (name.empty()) return;
  const std::string place = marker_line(sys::parent_of(path), path);
  if (is_marker(path, name)) found_.insert(place);
  if (gives_content && !found_.contains(place)) distrust(sys::parent_of(path), name);
}

void CacheMarkers::note_applied(const std::string& path, bool is_new) {
  const std::string name = marker_name_of(path);
  if (name == kCacheTag || (is_new && !name.empty())) distrust(sys::parent_of(path), name);
}

void CacheMarkers::distrust(const std::string& folder, const std::string& name) {
  const std::string line = marker_line(folder, name);
  read_distrusted();
  if (!distrusted_.insert(line).second) return;
  unsaved_ += "\n" + line + "\n";  // The line before may have been cut off.
  try {
    save();
  } catch (const sys::Error&) {
    return;  // The end of the run tries again, and reports it.
  }
}

void CacheMarkers::save() {
  if (unsaved_.empty()) return;
  const sys::Fd state = host::open_state(user_, sys::resolve(user_.state).real);
  const sys::Fd file =
      sys::open_at(state.get(), kDistrustedFile, O_WRONLY | O_APPEND | O_CREAT, 0600);
  sys::write_all(file.get(), unsaved_, kDistrustedFile);
  unsaved_.clear();
}

void CacheMarkers::read_distrusted() {
  const sys::Fd file = sys::try_open(
      AT_FDCWD, sys::join_path(sys::resolve(user_.state).real, kDistrustedFile), O_RDONLY);
  if (!file) return;
  sys::check(::lseek(file.get(), bytes_read_, SEEK_SET), "read", kDistrustedFile);
  std::string text = sys::read_all(file.get(), kDistrustedFile, SIZE_MAX);
  text.resize(text.rfind('\n') + 1);
  bytes_read_ += static_cast<off_t>(text.size());
  for (auto& line : sys::split(text, '\n')) distrusted_.insert(std::move(line));
}

}  // namespace jail::changes::undo
