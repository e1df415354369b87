#include "features/changes/hard_links.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <utility>

#include "features/changes/guard/survey.h"
#include "features/changes/undo/disk.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes {

std::optional<HardLinks::File> HardLinks::file_at(const std::string& path) {
  struct statx info {};
  const sys::Fd file = undo::open_path(path, O_PATH | O_NOFOLLOW);
  if (!file ||
      ::statx(file.get(), "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &info) != 0 ||
      !S_ISREG(info.stx_mode))
    return {};
  return File{{makedev(info.stx_dev_major, info.stx_dev_minor), info.stx_ino, info.stx_btime.tv_sec,
               info.stx_btime.tv_nsec},
              info.stx_nlink};
}

void HardLinks::count_names(const sys::Strings& folders) {
  counted_roots_ = folders.size();
  names_.clear();
  std::map<Inode, uint32_t> seen;
  std::string last;
  for (const auto& folder : folders) {
    const auto holds_it = [&](const std::string& other) {
      return other != folder && sys::is_within(folder, other);
    };
    if (std::exchange(last, folder) == folder || std::ranges::any_of(folders, holds_it)) continue;
    guard::visit_beneath(folder, [&](const std::string& path, guard::Rules::Type type) {
      const auto info =
          type == guard::Rules::Type::file ? sys::stat_at(AT_FDCWD, path) : std::nullopt;
      const auto file = info && info->st_nlink > 1 ? file_at(path) : std::nullopt;
      if (file && ++seen[file->inode] == file->links) names_[file->inode] = file->links;
      return true;
    });
  }
}

std::string HardLinks::shared_file(const Write& write, const Roots& roots) {
  const bool links = write.kind == Write::Kind::link;
  const std::string& path = links ? write.source : write.path;
  const sys::Strings folders = roots.paths();
  // The user has granted this very file.
  if (path.empty() || sys::contains(folders, path)) return "";
  undo::Loans loans;
  auto file = file_at(path);
  if (!file && errno == EACCES) {
    loans.take(sys::parent_of(path), S_IXUSR);
    file = file_at(path);
  }
  if (!file) return "";
  const auto is_all_inside = [&] {
    const auto known = names_.find(file->inode);
    return file->links == 1 || (known != names_.end() && known->second >= file->links);
  };
  if (!is_all_inside() && counted_roots_ != folders.size()) count_names(folders);
  if (!is_all_inside()) return path;
  if (links) names_[file->inode] = file->links + 1;
  return "";
}

void replace_with_copy(const std::string& path, std::optional<uint32_t> mode) {
  undo::Loans loans;
  loans.take(sys::parent_of(path), S_IWUSR | S_IXUSR);
  const sys::Fd folder = undo::open_path(sys::parent_of(path), O_PATH | O_DIRECTORY);
  const sys::Fd file = loans.open_file(path);
  if (!folder || !file) sys::throw_errno("copy a file that has hard links");
  const struct stat info = sys::stat_of(file.get());
  undo::Item item = undo::look_at(path);
  item.source = path;
  item.mode = mode.value_or(item.mode);
  const bool keeps_owner = ::geteuid() == 0;
  undo::make_item(folder.get(), sys::name_of(path), item, file.get(),
                  {keeps_owner ? info.st_uid : ::geteuid(), info.st_gid});
}

}  // namespace jail::changes
