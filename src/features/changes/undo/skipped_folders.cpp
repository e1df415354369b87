#include "features/changes/undo/skipped_folders.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "features/changes/undo/disk.h"
#include "features/changes/undo/history.h"
#include "git/index.h"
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
constexpr const char* kPackagesFolder = "node_modules";
/// In the state folder. Each line has a folder's inode, which a rename keeps, and a marker's name.
/// If the inode is used again, or on another filesystem, a cache is recorded needlessly.
constexpr const char* kDistrustedFile = "made-markers";

std::string marker_line(const std::string& folder, const std::string& name) {
  return sys::format("{} {}", observe(folder).inode, name);
}

bool has_cache_signature(const std::string& path) {
  const sys::Fd file = open_file(path);
  std::string start(kCacheTagSignature.size(), '\0');
  return file && ::read(file.get(), start.data(), start.size()) > 0 && start == kCacheTagSignature;
}

}  // namespace

const std::string& SkippedFolders::around(const std::string& folder) {
  static const std::string kNone;
  const auto is_recorded = [&](const std::string& path) {
    return std::ranges::any_of(roots_,
                               [&](const auto& root) { return sys::is_within(path, root); });
  };
  sys::Strings unknown;
  const std::string* outer = &kNone;
  for (std::string path = folder; path != project_ && path != "/"; path = sys::parent_of(path)) {
    if (const auto known = known_.find(path); known != known_.end()) {
      outer = &known->second;
      break;
    }
    if (!is_recorded(path)) break;
    unknown.push_back(path);
  }
  // Folders within a skipped one are not remembered, so that they cost no memory.
  for (; !unknown.empty() && outer->empty(); unknown.pop_back()) {
    std::string answer = is_skipped(unknown.back()) ? unknown.back() : "";
    outer = &(known_[unknown.back()] = std::move(answer));
  }
  return *outer;
}

bool SkippedFolders::is_skipped(const std::string& folder) {
  const std::string name = sys::name_of(folder);
  if (sys::contains(names_.include, name) || (folder + "/").find(".git/") != std::string::npos ||
      (!sys::contains(names_.skip, name) && !is_proven_cache(folder)))
    return false;
  for (std::string path = folder; !moved_.empty() && path != "/"; path = sys::parent_of(path)) {
    if (moved_.contains(path)) return false;
  }
  const bool is_in_project = !project_.empty() && sys::is_within(folder, project_);
  return !observe(folder + "/.git").exists() &&
         git::tracked_at(is_in_project ? project_ : "/", {folder}).empty();
}

bool SkippedFolders::is_proven_cache(const std::string& folder) {
  return (has_marker(folder, kCacheTag) && has_cache_signature(folder + "/" + kCacheTag)) ||
         has_marker(folder, kVenvMarker) ||
         (sys::name_of(folder) == kPackagesFolder &&
          has_marker(sys::parent_of(folder), kPackageMarker));
}

bool SkippedFolders::has_marker(const std::string& folder, const std::string& name) {
  if (!observe(sys::join_path(folder, name)).is_file()) return false;
  read_distrusted();
  return !distrusted_.contains(marker_line(folder, name));
}

void SkippedFolders::note_moved_folder(const std::string& path, bool is_target) {
  if (is_target && sys::name_of(path) == kPackagesFolder)
    distrust(sys::parent_of(path), kPackageMarker);
  moved_.insert(path);
  known_.erase(path);
  known_.erase(known_.lower_bound(path + "/"), known_.lower_bound(path + "0"));  // '0' follows '/'.
}

void SkippedFolders::move_root(const std::string& from, const std::string& to) {
  const auto moved = [&](const std::string& path) {
    return !path.empty() && sys::is_within(path, from) ? sys::rebase(path, from, to) : path;
  };
  project_ = moved(project_);
  known_.clear();
  for (const auto& path : std::exchange(moved_, {})) moved_.insert(moved(path));
}

void SkippedFolders::note_written_file(const std::string& path, bool is_new) {
  const std::string name = sys::name_of(path);
  if (name == kCacheTag || (is_new && (name == kVenvMarker || name == kPackageMarker)))
    distrust(sys::parent_of(path), name);
}

void SkippedFolders::distrust(const std::string& folder, const std::string& name) {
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

void SkippedFolders::save() {
  if (unsaved_.empty()) return;
  const sys::Fd state = host::open_state(user_, sys::resolve(user_.state).real);
  const sys::Fd file =
      sys::open_at(state.get(), kDistrustedFile, O_WRONLY | O_APPEND | O_CREAT, 0600);
  sys::write_all(file.get(), unsaved_, kDistrustedFile);
  unsaved_.clear();
}

void SkippedFolders::read_distrusted() {
  const sys::Fd file = sys::try_open(
      AT_FDCWD, sys::join_path(sys::resolve(user_.state).real, kDistrustedFile), O_RDONLY);
  if (!file) return;
  sys::check(::lseek(file.get(), distrusted_bytes_, SEEK_SET), "read", kDistrustedFile);
  std::string text = sys::read_all(file.get(), kDistrustedFile, SIZE_MAX);
  text.resize(text.rfind('\n') + 1);
  distrusted_bytes_ += static_cast<off_t>(text.size());
  for (auto& line : sys::split(text, '\n')) distrusted_.insert(std::move(line));
}

}  // namespace jail::changes::undo
