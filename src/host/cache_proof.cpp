#include "host/cache_proof.h"

#include <fcntl.h>

#include <utility>

#include "host/state.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::host {
namespace {

constexpr std::string_view kCacheTagSignature = "Signature: 8a477f597d28d172789f06886806bc55";
/// In the state folder. Each line has a folder's inode, which a rename keeps, and a marker's name.
/// If the inode is used again, or on another filesystem, a cache is recorded needlessly.
constexpr const char* kDistrustedFile = "made-markers";

}  // namespace

bool lies_among_packages(const std::string& path) {
  return path.find(std::string(kPackagesFolder) + "/") != std::string::npos;
}

bool is_marker(const std::string& path, const std::string& name) {
  const auto info = sys::stat_at(AT_FDCWD, path);
  if (!info || !S_ISREG(info->st_mode)) return false;
  if (name != kCacheTag) return true;
  const sys::Fd file = sys::try_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  std::string start(kCacheTagSignature.size(), '\0');
  return file && ::pread(file.get(), start.data(), start.size(), 0) > 0 &&
         start == kCacheTagSignature;
}

bool CacheProof::proves_cache(const std::string& folder) {
  return (folder.ends_with(kPackagesFolder) && !lies_among_packages(folder) &&
          has_trusted(sys::parent_of(folder), kPackageMarker)) ||
         has_trusted(folder, kCacheTag) || has_trusted(folder, kVenvMarker);
}

bool CacheProof::is_always_searched(const std::string& folder) {
  return is_listed(folder, kAlwaysSearched);
}

bool CacheProof::has_trusted(const std::string& folder, const std::string& name) {
  return is_marker(sys::join_path(folder, name), name) && !is_listed(folder, name);
}

bool CacheProof::is_listed(const std::string& folder, const std::string& name) {
  read_distrusted();
  if (distrusted_.empty()) return false;
  const auto info = sys::stat_at(AT_FDCWD, folder);
  return !info || distrusted_.contains(sys::format("{} {}", info->st_ino, name));
}

void CacheProof::distrust(uint64_t inode, const std::string& name) {
  const std::string line = sys::format("{} {}", inode, name);
  read_distrusted();
  if (!distrusted_.insert(line).second) return;
  unsaved_ += "\n" + line + "\n";  // The line before may have been cut off.
  try {
    save();
  } catch (const sys::Error&) {
    return;  // The end of the run tries again, and reports it.
  }
}

void CacheProof::save() {
  if (unsaved_.empty()) return;
  const sys::Fd state = open_state(user_, sys::resolve(user_.state).real);
  const sys::Fd file =
      sys::open_at(state.get(), kDistrustedFile, O_WRONLY | O_APPEND | O_CREAT, 0600);
  sys::write_all(file.get(), unsaved_, kDistrustedFile);
  unsaved_.clear();
}

void CacheProof::read_distrusted() {
  if (file_.empty()) file_ = sys::join_path(sys::resolve(user_.state).real, kDistrustedFile);
  const sys::Fd file = sys::try_open(AT_FDCWD, file_, O_RDONLY);
  if (!file) return;
  sys::check(::lseek(file.get(), bytes_read_, SEEK_SET), "read", kDistrustedFile);
  std::string text = sys::read_all(file.get(), kDistrustedFile, SIZE_MAX);
  text.resize(text.rfind('\n') + 1);
  bytes_read_ += static_cast<off_t>(text.size());
  for (auto& line : sys::split(text, '\n')) distrusted_.insert(std::move(line));
}

}  // namespace jail::host
