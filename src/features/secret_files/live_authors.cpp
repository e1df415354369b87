#include "features/secret_files/live_authors.h"

#include "host/walk.h"
#include "sys/files.h"
#include "sys/path.h"
#include "sys/writers.h"

namespace jail::secret_files {

void Authors::catch_up() {
  announcements_.read([this](const sandbox::monitor::Write& write) { take(write); });
}

void Authors::claim(const std::string& path) {
  // Calling matters_ for each path as it is announced would slow down the command's writes.
  constexpr size_t kMaxUntested = 20'000;
  if (files_.size() > 2 * tested_count_ + kMaxUntested) prune();
  files_[path] = {};
}

void Authors::prune() {
  std::erase_if(files_, [this](const auto& file) { return !matters_(file.first); });
  tested_count_ = files_.size();
}

sys::Strings Authors::paths() {
  prune();
  sys::Strings paths;
  for (const auto& file : files_) paths.push_back(file.first);
  return paths;
}

void Authors::take(const sandbox::monitor::Write& write) {
  using Kind = sandbox::monitor::Write::Kind;
  has_news_ = true;
  if (listener_) listener_(write);
  const bool renames = write.kind == Kind::rename || write.kind == Kind::exchange;
  if (renames || write.kind == Kind::mkdir) folders_.insert(write.path);
  // The guard writes this for the command, before the new folder is watched.
  if (write.kind == Kind::mkdir && write.path.ends_with("/.git")) claim(write.path + "/config");
  if (write.kind == Kind::unlink) files_.erase(write.path);
  if (write.kind == Kind::mkdir || write.kind == Kind::unlink) return;
  claim(write.path);
  written_.push_back(write.path);
  if (write.kind == Kind::exchange) claim(write.source);
  if (write.kind == Kind::rename) files_.erase(write.source);
  if (renames) move_folder(write.source, write.path);
}

void Authors::move_folder(const std::string& from, const std::string& to) {
  decltype(files_) moved;
  // '0' is the character after '/'.
  const auto first = files_.lower_bound(from + '/');
  const auto end = files_.lower_bound(from + '0');
  for (auto file = first; file != end; ++file)
    moved[sys::rebase(file->first, from, to)] = file->second;
  files_.erase(first, end);
  for (const auto& [path, left] : moved) files_[path] = left;
}

bool Authors::is_being_written(const std::string& path) const {
  const auto& write = announcements_.unfinished();
  return write && sys::is_within(path, write->path);
}

bool Authors::is_open(const std::string& path) const {
  const auto known = files_.find(path);
  return known != files_.end() && !known->second.is_closed && matters_(path);
}

bool Authors::is_commands_folder(const std::string& path) const {
  return folders_.contains(path) || is_being_written(path);
}

bool Authors::is_commands_file(const std::string& path, int file, const struct stat& info) {
  if (is_being_written(path)) return true;
  const auto known = files_.find(path);
  if (known == files_.end() || !matters_(path)) return false;
  Left& left = known->second;
  const bool is_same_file = left.inode == 0 || left.inode == info.st_ino;
  if (is_same_file && !left.is_closed) {
    // If the command opens it again after this, another announcement follows.
    const bool is_closed = sys::has_writers(file) != true;
    const struct stat now = sys::stat_of(file);
    left = {is_closed, now.st_ino, now.st_size, host::nanoseconds(now.st_mtim)};
    return true;
  }
  if (is_same_file && left.size == info.st_size && left.modified == host::nanoseconds(info.st_mtim))
    return true;
  files_.erase(known);
  return false;
}

}  // namespace jail::secret_files
