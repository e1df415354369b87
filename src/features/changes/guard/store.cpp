#include "features/changes/guard/store.h"

#include <fcntl.h>

#include <cstdio>
#include <tuple>

#include "host/walk.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

/// The command can fill the disk, and what it has planted must be found all the same. The content
/// then has its name, but no object.
Content save_if_room(const Store& store, const std::string& text, mode_t mode) try {
  return store.save(text, mode);
} catch (const sys::Error& error) {
  if (error.code() != ENOSPC && error.code() != EDQUOT) throw;
  return {Content::Type::file, mode, sys::sha256_hex(text)};
}

}  // namespace

Store::Store(int project_state)
    : objects_(sys::make_directories_at(project_state, "objects", 0700)) {}

Content Store::save(const std::string& text, mode_t mode) const {
  Content content{Content::Type::file, mode, sys::sha256_hex(text)};
  // A power cut can leave a file of the right name and no content.
  const auto there = sys::stat_at(objects_.get(), content.object);
  if (!there || static_cast<size_t>(there->st_size) != text.size())
    sys::replace_file(objects_.get(), content.object, text);
  return content;
}

Content Store::capture(const std::string& path) const {
  const sys::Fd handle = sys::try_open(AT_FDCWD, path, O_PATH | O_NOFOLLOW);
  if (!handle) return {};
  const struct stat info = sys::stat_of(handle.get());
  if (S_ISLNK(info.st_mode))
    return {Content::Type::link, 0777,
            save_if_room(*this, sys::read_link(handle.get(), ""), 0).object};
  if (!S_ISREG(info.st_mode)) return {};
  const mode_t mode = info.st_mode & 0777;
  if (const auto text = sys::read_file_at(AT_FDCWD, path)) return save_if_room(*this, *text, mode);
  const std::string stamp =
      sys::format("{} {} {}", info.st_ino, info.st_size, host::nanoseconds(info.st_ctim));
  return {Content::Type::file, mode, "large-" + sys::sha256_hex(stamp)};
}

bool Store::adopt(const std::string& path, const Content& content) const {
  const sys::Fd parent = sys::open_directory(sys::parent_of(path));
  if (::renameat(parent.get(), sys::name_of(path).c_str(), objects_.get(),
                 content.object.c_str()) != 0)
    return false;
  std::ignore = ::fchmodat(objects_.get(), content.object.c_str(), 0600, 0);
  return true;
}

std::optional<std::string> Store::read(const Content& content) const {
  return content.exists() ? sys::read_file_at(objects_.get(), content.object) : "";
}

sys::Fd Store::open(const Content& content) const {
  return content.exists() ? sys::try_open(objects_.get(), content.object, O_RDONLY) : sys::Fd();
}

void Store::sync(const Content& content) const {
  if (const sys::Fd object = open(content)) sys::check(::fsync(object.get()), "save a held file");
}

void Store::keep_only(const std::set<std::string>& objects) const {
  for (const auto& entry : sys::list_directory(objects_.get())) {
    if (!objects.contains(entry.name)) ::unlinkat(objects_.get(), entry.name.c_str(), 0);
  }
}

}  // namespace jail::changes::guard
