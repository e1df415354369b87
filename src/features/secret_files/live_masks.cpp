#include "features/secret_files/live_masks.h"

#include <fcntl.h>

#include <algorithm>

#include "sys/files.h"
#include "sys/hash.h"
#include "sys/mounts.h"
#include "sys/path.h"

namespace jail::secret_files {
namespace {

bool is_empty_mask(int file) {
  return sys::is_mount_root(file) && (sys::stat_of(file).st_mode & ALLPERMS) == 0;
}

/// A program that has the copy open, or watches it, sees the new text.
bool rewrite_copy(int file, const std::string& text) {
  return std::cmp_equal(::pwrite(file, text.data(), text.size(), 0), text.size()) &&
         ::ftruncate(file, static_cast<off_t>(text.size())) == 0;
}

}  // namespace

void LiveMasks::adopt(const plan::LaunchSpec& spec) {
  is_monitored_ = spec.monitors_writes;
  mounts_.clear();
  std::ranges::remove_copy_if(spec.mounts, std::back_inserter(mounts_), &plan::Mount::is_mask);
}

sys::Strings LiveMasks::places_of(const std::string& path) const {
  sys::Strings places;
  for (const auto& mount : mounts_) {
    if (!mount.shows_host() || !sys::is_within(path, mount.source)) continue;
    const plan::Layer& layer = mount.layer;
    if (!layer.root.empty() &&
        (!layer.is_overlay ||
         sys::stat_at(AT_FDCWD, sys::rebase(path, mount.source, layer.folder + "/files"))))
      continue;  // The draft has a version of its own.
    std::string place = sys::rebase(path, mount.source, mount.target);
    if (plan::enclosing(mounts_, place) == &mount) places.push_back(std::move(place));
  }
  return places;
}

sys::Fd LiveMasks::open_place(const std::string& place) const {
  return sys::try_open(jail_.root(), place.substr(1), O_PATH);
}

LiveMasks::Outcome LiveMasks::hide(const std::string& path, bool replaces) const {
  Outcome outcome = Outcome::not_shown;
  for (const auto& place : places_of(path)) {
    const std::lock_guard lock(jail_.mask_mutex());
    const sys::Fd top = open_place(place);
    Outcome here = Outcome::not_yet;
    if (top && (replaces ? is_empty_mask(top.get()) : sys::is_mount_root(top.get()))) {
      here = Outcome::unchanged;
    } else if (top && jail_.add_mask(top.get(), -1, false)) {
      here = Outcome::masked;
    }
    outcome = std::max(outcome, here);
  }
  return outcome;
}

LiveMasks::Outcome LiveMasks::show(const std::string& path, const std::string& text) {
  const Outcome outcome = hide(path, false);
  for (const auto& place : places_of(path)) {
    const std::lock_guard lock(jail_.mask_mutex());
    const sys::Fd top = open_place(place);
    if (!top || !is_mask(top.get())) continue;
    // The guard gives the command a copy of its own to write, if the monitor finds this writable.
    const plan::Mount& view = *plan::enclosing(mounts_, place);
    const bool is_guarded =
        is_monitored_ && view.writable && view.source == view.target && view.layer.root.empty();
    if (const int copy = copy_at(place, top.get()); copy >= 0) {
      rewrite_copy(copy, text);
    } else if (const int made = make_copy(place, text); made >= 0) {
      jail_.add_mask(top.get(), made, is_guarded);
    }
  }
  return outcome;
}

/// Init makes its masks in the root's filesystem, and the copies are in the run folder's.
bool LiveMasks::is_mask(int top) const {
  const dev_t device = sys::stat_of(top).st_dev;
  return sys::is_mount_root(top) && (device == sys::stat_of(jail_.root()).st_dev ||
                                     device == sys::stat_of(run_folder_).st_dev);
}

int LiveMasks::copy_at(const std::string& place, int top) const {
  const auto copy = copies_.find(place);
  if (copy == copies_.end() || !copy->second.file) return -1;
  const struct stat ours = sys::stat_of(copy->second.file.get());
  const struct stat shown = sys::stat_of(top);
  return ours.st_dev == shown.st_dev && ours.st_ino == shown.st_ino ? copy->second.file.get() : -1;
}

int LiveMasks::make_copy(const std::string& place, const std::string& text) {
  // The kernel mounts only a file that has a name, so each copy keeps one while it is in use.
  Copy& copy = copies_[place];
  if (copy.file) ::unlinkat(run_folder_, copy.name.c_str(), 0);
  copy.name = ".masked-" + sys::random_hex(8);
  copy.file = sys::try_open(run_folder_, copy.name, O_RDWR | O_CREAT | O_EXCL, 0600);
  const int file = copy.file.get();
  return copy.file && ::fchmod(file, 0644) == 0 && rewrite_copy(file, text) ? file : -1;
}

bool LiveMasks::is_masked(const std::string& path) const {
  return std::ranges::any_of(places_of(path), [&](const std::string& place) {
    const sys::Fd top = open_place(place);
    return top && is_mask(top.get());
  });
}

void LiveMasks::lift(const std::string& path) {
  for (const auto& place : places_of(path)) {
    const auto is_ours = [&](const sys::Fd& top) { return top && is_mask(top.get()); };
    try {
      while (is_ours(open_place(place))) jail_.unmount_file(place);
    } catch (const sys::Error&) {
      continue;  // The file has been renamed or removed meanwhile.
    }
  }
}

}  // namespace jail::secret_files
