#include "features/changes/undo/kept_files.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <utility>
#include <vector>

#include "features/changes/undo/config_credentials.h"
#include "features/changes/undo/disk.h"
#include "policy/amounts.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/writers.h"

namespace jail::changes::undo {
namespace {

/// A copy has this name until it is whole, because other processes read the folder.
constexpr const char* kPartialCopy = "partial";
constexpr uint64_t kMaxNewBytes = uint64_t{256} << 20;
constexpr uint64_t kCheapToCopy = uint64_t{1} << 20;

/// A reader would see that the file still has a name after unlink(2). The kernel grants a write
/// lease only on a file that nobody else has open. The default for SIGURG is to ignore it.
bool is_open_only_here(int file) {
  return ::fcntl(file, F_SETSIG, SIGURG) == 0 && ::fcntl(file, F_SETLEASE, F_WRLCK) == 0 &&
         ::fcntl(file, F_SETLEASE, F_UNLCK) == 0;
}

}  // namespace

uint64_t KeptFiles::new_content(bool is_needed) {
  if (is_needed) needed_.insert(last_content_ + 1);
  return ++last_content_;
}

bool KeptFiles::link_old(const std::string& path, const Version& version) {
  const sys::Fd file = open_file(path);
  if (!file || read_to_keep(path, file.get()) || sys::stat_of(file.get()).st_nlink != 1 ||
      sys::has_writers(file.get()) != false ||
      (version.size <= kCheapToCopy && !is_open_only_here(file.get())) ||
      ::linkat(AT_FDCWD, sys::proc_path(file.get()).c_str(), folder_(),
               name_of(version.content).c_str(), AT_SYMLINK_FOLLOW) != 0)
    return false;
  kept_[version.content] = {};
  return true;
}

void KeptFiles::copy_old(const std::string& path, const Version& version) {
  sys::Fd file = Loans().open_file(path);
  if (!file && errno == ENOENT) return;  // Someone else has just removed it.
  sys::check(file.get(), "read it");
  file = open_to_keep(path, std::move(file));
  uint64_t bytes = 0;
  try {
    bytes = copy(file.get(), version, budget_ - total_.old_bytes);
  } catch (const sys::Error& error) {
    if (error.code() != ENOSPC && error.code() != EDQUOT) throw;
    give_up_new();
    bytes = copy(file.get(), version, budget_ - total_.old_bytes);
  }
  kept_[version.content] = {.old_bytes = bytes};
  total_.old_bytes += bytes;
}

void KeptFiles::give_up_new() {
  if (std::exchange(is_short_of_space_, true)) return;
  std::vector<uint64_t> contents;
  for (const auto& [content, cost] : kept_) contents.push_back(content);
  for (const uint64_t content : contents) release(content);
}

void KeptFiles::copy_new(const std::string& path, int file, const Version& version) try {
  const uint64_t room = is_short_of_space_ ? 0 : kMaxNewBytes - total_.new_bytes;
  if (has(version.content) || version.size > std::min(room, kMaxNewSize)) return;
  const sys::Fd safe = read_to_keep(path, file) ? open_to_keep(path, open_file(path)) : sys::Fd();
  const uint64_t bytes = copy(safe ? safe.get() : file, version, room);
  kept_[version.content] = {.new_bytes = bytes};
  total_.new_bytes += bytes;
  // Someone may have written to it meanwhile.
  if (const Version now = observe(file); now.size != version.size || now.mtime != version.mtime)
    remove(version.content);
} catch (const sys::Error&) {
  return;  // Undo then tells by the file's size and time whether it has changed.
}

uint64_t KeptFiles::copy(int file, const Version& version, uint64_t room) const {
  const sys::Fd partial = sys::open_at(folder_(), kPartialCopy, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  try {
    off_t copied = 0;
    if (::ioctl(partial.get(), FICLONE, file) != 0) {
      if (version.size > room)
        throw sys::Error(sys::format("a copy would exceed snapshots.budget = \"{}\"",
                                     policy::show_size(budget_)),
                         "raise that in a profile");
      const auto send = [&] {
        return ::sendfile(partial.get(), file, &copied, version.size - copied);
      };
      while (static_cast<uint64_t>(copied) < version.size) {
        if (sys::check(sys::retry(send), "copy it") == 0) break;
      }
    }
    sys::check(::renameat(folder_(), kPartialCopy, folder_(), name_of(version.content).c_str()),
               "copy it");
    return copied;
  } catch (const sys::Error&) {
    ::unlinkat(folder_(), kPartialCopy, 0);
    throw;
  }
}

bool KeptFiles::matches(const std::string& path, const Version& version) const {
  const sys::Fd kept = sys::try_open(folder_(), name_of(version.content), O_RDONLY);
  const sys::Fd file = open_to_keep(path, Loans().open_file(path));
  return kept && file && hash_content(kept.get()) == hash_content(file.get());
}

void KeptFiles::remove(uint64_t content) {
  const auto kept = kept_.extract(content);
  if (kept.empty()) return;
  ::unlinkat(folder_(), name_of(content).c_str(), 0);
  total_.old_bytes -= kept.mapped().old_bytes;
  total_.new_bytes -= kept.mapped().new_bytes;
}

void KeptFiles::release(uint64_t content) {
  if (!needed_.contains(content)) remove(content);
}

void KeptFiles::abandon(uint64_t content) {
  needed_.erase(content);
  remove(content);
}

}  // namespace jail::changes::undo
