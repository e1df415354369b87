#include "sandbox/root_files.h"

#include <utility>

#include "sys/files.h"
#include "sys/path.h"

namespace jail::sandbox {
namespace {

void put_link(const plan::Mount& mount, int folder, const std::string& name) {
  // Another run may be doing the same in the same home.
  for (int attempt = 0; ::symlinkat(mount.source.c_str(), folder, name.c_str()) != 0; ++attempt) {
    if (errno != EEXIST || attempt == 8) sys::throw_errno("create the link", mount.target);
    if (sys::read_link(folder, name) == mount.source) return;
    sys::clear_name(folder, name);
  }
}

void put_file(const plan::Mount& mount, int folder, const std::string& name) {
  const mode_t mode = mount.source.starts_with("#!") ? 0755 : 0644;
  const auto there = sys::stat_at(folder, name);
  // The private home keeps the last run's file, and ext4 writes to the disk before it replaces one.
  if (there && there->st_mode == (S_IFREG | mode) && there->st_nlink == 1 &&
      std::cmp_equal(there->st_size, mount.source.size()) &&
      sys::read_file_at(folder, name) == mount.source)
    return;
  if (there && S_ISDIR(there->st_mode)) sys::clear_name(folder, name);
  sys::replace_file(folder, name, mount.source, mode);
}

}  // namespace

void put_file_or_link(const plan::Mount& mount, int top, const std::string& path) {
  const sys::Fd folder = sys::make_directories_at(top, sys::parent_of(path));
  const auto put = mount.kind == plan::Mount::Kind::link ? put_link : put_file;
  put(mount, folder.get(), sys::name_of(path));
}

}  // namespace jail::sandbox
